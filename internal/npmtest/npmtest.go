// Package npmtest finds the third-party programs that e2e/package.json pins.
// A missing one fails the test, so that a suite never passes by skipping it.
package npmtest

import (
	"os"
	"path/filepath"
	"runtime"
	"testing"
)

// Path returns the absolute path of a file under e2e/node_modules.
func Path(t testing.TB, name string) string {
	t.Helper()
	_, here, _, _ := runtime.Caller(0)
	path := filepath.Join(filepath.Dir(here), "..", "..", "e2e", "node_modules", name)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: run `make test`, or `npm ci` in e2e/", err)
	}
	return path
}

// Bin returns the absolute path of a command that an npm package installs.
func Bin(t testing.TB, name string) string {
	t.Helper()
	return Path(t, filepath.Join(".bin", name))
}
