package mcpsource

import (
	"os"
	"syscall"
)

func childAttributes() *syscall.SysProcAttr { return nil }

func terminateGroup(p *os.Process) { _ = p.Kill() }

func killGroup(p *os.Process) { _ = p.Kill() }
