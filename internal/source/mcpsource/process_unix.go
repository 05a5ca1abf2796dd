//go:build unix

package mcpsource

import (
	"os"
	"syscall"
)

// A child leads its own process group, so that these also reach what a launcher such as npx has started.

func terminateGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGTERM) }

func killGroup(p *os.Process) { _ = syscall.Kill(-p.Pid, syscall.SIGKILL) }
