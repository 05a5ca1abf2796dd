//go:build !linux

package memory

// ReleaseBinary does nothing on this system.
func ReleaseBinary() {}
