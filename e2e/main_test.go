package e2e

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// binary is the program under test: HOLDPOINT_TEST_BINARY, or else built here, once.
var binary = os.Getenv("HOLDPOINT_TEST_BINARY")

func TestMain(m *testing.M) {
	if binary == "" {
		dir, err := os.MkdirTemp("", "holdpoint-e2e-")
		if err == nil {
			defer os.RemoveAll(dir)
			err = build(dir)
		}
		if err != nil {
			fmt.Fprintln(os.Stderr, "cannot build holdpoint:", err)
			os.Exit(1)
		}
	}
	m.Run()
}

func build(dir string) error {
	binary = filepath.Join(dir, "holdpoint")
	// Linking without debugging information takes half the time.
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "../cmd/holdpoint")
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755) // one test runs it as another user
}
