//go:build !linux

package script

import "os"

func executable() (string, error) { return os.Executable() }

// confine has nothing to add here: watchMemory alone keeps the limit.
func confine(int64) {}
