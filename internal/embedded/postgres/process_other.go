//go:build !linux

package postgres

import "syscall"

// Only Linux can do this. Elsewhere the next Start shuts the orphan down.
func dieWithParent(*syscall.SysProcAttr) {}

// childPath is the cluster's directory as PostgreSQL's programs name it.
func (c *cluster) childPath() string { return c.home }
