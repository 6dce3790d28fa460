package proctree

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/windows"
)

// Shell returns the command that runs line through the platform's shell.
func Shell(line string) *exec.Cmd {
	cmd := exec.Command(cmp.Or(os.Getenv("ComSpec"), "cmd.exe"))
	// cmd.exe does not undo Go's quoting. With /S it drops the outer quotes and keeps the rest.
	cmd.SysProcAttr = &syscall.SysProcAttr{CmdLine: `cmd.exe /D /S /C "` + line + `"`}
	return cmd
}

// isShell is also true of a batch file, which Windows hands to cmd.exe.
func isShell(cmd *exec.Cmd) bool {
	name := strings.ToLower(filepath.Base(cmd.Path))
	return name == "cmd.exe" || strings.HasSuffix(name, ".cmd") || strings.HasSuffix(name, ".bat")
}

type platform struct {
	mu  sync.Mutex
	job windows.Handle // zero once it is closed, for Windows soon gives the number to another
}

func (t *platform) start(cmd *exec.Cmd, _ string) (err error) {
	if isShell(cmd) && strings.HasPrefix(filepath.VolumeName(cmd.Dir), `\\`) {
		return fmt.Errorf("cmd.exe would run in the Windows folder in place of %s; map that to a drive letter", cmd.Dir)
	}
	if t.job, err = windows.CreateJobObject(nil, nil); err != nil {
		return fmt.Errorf("create a job object: %w", err)
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, t.close())
		}
	}()
	var pinned runtime.Pinner
	defer pinned.Unpin()
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(t.job, windows.JobObjectExtendedLimitInformation,
		address(&pinned, &limits), uint32(unsafe.Sizeof(limits))); err != nil {
		return fmt.Errorf("set up the job object: %w", err)
	}

	// Otherwise cmd.exe, and the batch file that npm installs for an agent, look for
	// a program in the workspace before PATH, where a repository could plant one.
	cmd.Env = append(cmd.Environ(), "NoDefaultCurrentDirectoryInExePath=1")

	// Suspended, it cannot start a child before it is in the job. In its own
	// group, it does not get the Ctrl-C that is meant for this program.
	cmd.SysProcAttr = cmp.Or(cmd.SysProcAttr, &syscall.SysProcAttr{})
	cmd.SysProcAttr.CreationFlags |= windows.CREATE_SUSPENDED | windows.CREATE_NEW_PROCESS_GROUP
	if err := cmd.Start(); err != nil {
		return err
	}
	if err := t.adopt(uint32(cmd.Process.Pid)); err != nil {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		return fmt.Errorf("put the process in its job object: %w", err)
	}
	return nil
}

// address is for the calls that take a pointer as a number, which would go stale if the stack moved.
func address[T any](pinned *runtime.Pinner, p *T) uintptr {
	pinned.Pin(p)
	return uintptr(unsafe.Pointer(p))
}

func (t *platform) adopt(pid uint32) error {
	process, err := windows.OpenProcess(windows.PROCESS_SET_QUOTA|windows.PROCESS_TERMINATE, false, pid)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(process)
	if err := windows.AssignProcessToJobObject(t.job, process); err != nil {
		return err
	}
	return resume(pid)
}

// resume starts the only thread of a suspended process, whose handle os/exec does not keep.
func resume(pid uint32) error {
	snapshot, err := windows.CreateToolhelp32Snapshot(windows.TH32CS_SNAPTHREAD, 0)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(snapshot)
	entry := windows.ThreadEntry32{Size: uint32(unsafe.Sizeof(windows.ThreadEntry32{}))}
	err = windows.Thread32First(snapshot, &entry)
	for err == nil && entry.OwnerProcessID != pid {
		err = windows.Thread32Next(snapshot, &entry)
	}
	if err != nil {
		return err
	}
	thread, err := windows.OpenThread(windows.THREAD_SUSPEND_RESUME, false, entry.ThreadID)
	if err != nil {
		return err
	}
	defer windows.CloseHandle(thread)
	_, err = windows.ResumeThread(thread)
	return err
}

// accounting is JOBOBJECT_BASIC_ACCOUNTING_INFORMATION.
type accounting struct {
	_               [4]int64  // times
	_               [2]uint32 // page faults, and processes so far
	activeProcesses uint32
	_               uint32
}

func (t *platform) kill() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.job == 0 {
		return nil
	}
	if err := windows.TerminateJobObject(t.job, 1); err != nil {
		return err
	}
	// That only begins their end, and until it is over they hold their files.
	var pinned runtime.Pinner
	defer pinned.Unpin()
	var job accounting
	at := address(&pinned, &job)
	for start := time.Now(); time.Since(start) < killPatience; time.Sleep(pollInterval) {
		err := windows.QueryInformationJobObject(t.job, windows.JobObjectBasicAccountingInformation, at, uint32(unsafe.Sizeof(job)), nil)
		if err != nil || job.activeProcesses == 0 {
			return err
		}
	}
	return fmt.Errorf("%d processes could not be killed", job.activeProcesses)
}

func (t *platform) close() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	job := t.job
	t.job = 0
	return windows.CloseHandle(job)
}

// KillSurvivors has nothing to do on Windows, which ends a job object's
// processes when the program that holds it ends.
func KillSurvivors(string) error { return nil }

// KillStrays does nothing, since Windows does not show another process's environment.
func KillStrays(string, string) error { return nil }
