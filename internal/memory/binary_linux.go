package memory

import (
	"os"

	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// ReleaseBinary gives the pages of the running binary back to the system, which reads again those that are next used.
// Start-up touches about 100 MB of code that only the embedded Temporal server runs. It is advice, so it cannot fail.
func ReleaseBinary() {
	binary, _ := os.Executable()
	self, _ := procfs.Self()
	mappings, _ := self.ProcMaps()
	for _, m := range mappings {
		if m.Pathname == binary && !m.Perms.Write {
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, m.StartAddr, m.EndAddr-m.StartAddr, unix.MADV_PAGEOUT)
		}
	}
}
