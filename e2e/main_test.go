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

// stamp is the version of a binary that is built here.
const stamp = "0.0.0-e2e"

func TestMain(m *testing.M) {
	if err := withBinary(func() { m.Run() }); err != nil {
		fmt.Fprintln(os.Stderr, "cannot build holdpoint:", err)
		os.Exit(1)
	}
}

func withBinary(run func()) error {
	if binary == "" {
		dir, err := os.MkdirTemp("", "holdpoint-e2e-")
		if err != nil {
			return err
		}
		defer os.RemoveAll(dir)
		if err := build(dir); err != nil {
			return err
		}
	}
	run()
	return nil
}

func build(dir string) error {
	binary = filepath.Join(dir, "holdpoint")
	// Linking without debugging information is quicker.
	cmd := exec.Command("go", "build", "-ldflags=-s -w -X github.com/holdpoint/holdpoint/internal/version.stamp=v"+stamp, "-o", binary, "../cmd/holdpoint")
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return err
	}
	return os.Chmod(dir, 0o755) // one test runs it as another user
}
