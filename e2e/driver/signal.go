package driver

import "os"

// Signal sends the program a signal, and does not wait.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// Wait returns how the program ended.
func (p *Process) Wait() error {
	<-p.exited
	return p.err
}
