package mcpsource

import "syscall"

// childAttributes makes the kernel kill the child when Holdpoint dies, however it dies.
func childAttributes() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Setpgid: true, Pdeathsig: syscall.SIGKILL}
}
