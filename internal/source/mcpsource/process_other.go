//go:build unix && !linux

package mcpsource

import "syscall"

// childAttributes has no way to tie the child to Holdpoint here. It learns of a kill from the end of its input.
func childAttributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setpgid: true} }
