package proctree

import (
	"sync"

	"golang.org/x/sys/unix"
)

const stateZombie = 5 // SZOMB in sys/proc.h

var bootID = sync.OnceValue(func() string {
	id, _ := unix.Sysctl("kern.bootsessionuuid")
	return id
})

func listProcesses() ([]process, error) {
	infos, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	var all []process
	for i := range infos {
		// The kernel is process 0, by which Getsid and Kill would understand this one.
		if infos[i].Proc.P_pid != 0 {
			all = append(all, describe(&infos[i]))
		}
	}
	return all, err
}

func readProcess(pid int) (process, bool) {
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	return describe(info), true
}

func describe(info *unix.KinfoProc) process {
	pid := int(info.Proc.P_pid)
	session, _ := unix.Getsid(pid) // -1, which is no tree's, if the process is gone
	return process{
		identity: identity{pid: pid, started: info.Proc.P_starttime.Nano()},
		parent:   int(info.Eproc.Ppid),
		session:  session,
		dead:     info.Proc.P_stat == stateZombie,
	}
}

// environment returns the arguments and the environment that the process was
// started with, or nothing if they are not ours to read. The environment of
// most of Apple's own programs, such as /bin/sh, is left out.
func environment(pid int) []byte {
	env, _ := unix.SysctlRaw("kern.procargs2", pid)
	return env
}
