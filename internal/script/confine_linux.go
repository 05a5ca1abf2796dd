package script

import (
	"fmt"
	"os"
	"syscall"
)

// executable names the running program even after an upgrade has replaced its file.
func executable() (string, error) { return "/proc/self/exe", nil }

// confine has the kernel refuse one huge allocation, which could outrun watchMemory, and ranks the child below the server.
// Each step is a second line of defence, so a sandbox that forbids one does not stop the script.
func confine(memory int64) {
	// Go takes address space in blocks of 64 MiB, and each thread takes some for its stack.
	const slack = 256 << 20

	var pages uint64
	if statm, err := os.ReadFile("/proc/self/statm"); err == nil {
		if _, err := fmt.Sscan(string(statm), &pages); err == nil {
			limit := pages*uint64(os.Getpagesize()) + uint64(memory) + slack //nolint:gosec // Both are positive.
			_ = syscall.Setrlimit(syscall.RLIMIT_AS, &syscall.Rlimit{Cur: limit, Max: limit})
		}
	}
	_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})
	_ = os.WriteFile("/proc/self/oom_score_adj", []byte("1000"), 0)
}
