package postgres

import (
	"os"
	"os/exec"
	"syscall"
)

const immediateShutdown = syscall.SIGQUIT

// confine ends cmd with this process, and runs it as nobody if this process is
// root, which PostgreSQL refuses to be.
func confine(cmd *exec.Cmd, dir string) error {
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: immediateShutdown}
	if os.Geteuid() != 0 {
		return nil
	}
	const nobody = 65534
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	return os.Chown(dir, nobody, nobody)
}
