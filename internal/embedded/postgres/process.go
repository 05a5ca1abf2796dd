package postgres

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
)

// process is one of PostgreSQL's programs, started by Holdpoint.
type process struct {
	cmd    *exec.Cmd
	exited chan struct{}
	err    error // set before exited is closed
}

// run starts a program with the cluster's open directory as its descriptor 3.
func (c *cluster) run(home *os.File, program string, args ...string) (*process, error) {
	log, err := os.OpenFile(c.log, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	defer log.Close()

	cmd := c.account.command(filepath.Join(c.bin, program), args...)
	cmd.Stdout, cmd.Stderr = log, log
	cmd.ExtraFiles = []*os.File{home}
	// Out of reach of Ctrl-C, so that it stops after the work that needs it.
	cmd.SysProcAttr.Setpgid = true
	dieWithParent(cmd.SysProcAttr)

	p := &process{cmd: cmd, exited: make(chan struct{})}
	started := make(chan error)
	go func() {
		// To the kernel the parent is this thread, which must outlive the child.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		err := cmd.Start()
		started <- err
		if err == nil {
			p.err = cmd.Wait()
			close(p.exited)
		}
	}()
	return p, <-started
}

// stop asks for a fast, clean shutdown and waits for it.
func (p *process) stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGINT) // it may have exited already
	<-p.exited
	return p.err
}
