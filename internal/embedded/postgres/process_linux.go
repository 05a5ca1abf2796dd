package postgres

import "syscall"

func dieWithParent(attr *syscall.SysProcAttr) { attr.Pdeathsig = syscall.SIGINT }

// childPath is the cluster's directory as PostgreSQL's programs name it. When
// they run as another user they go through the descriptor that they inherit,
// so every directory above it, the data directory included, stays closed to them.
func (c *cluster) childPath() string {
	if c.account.credential == nil {
		return c.home
	}
	return "/proc/self/fd/3"
}
