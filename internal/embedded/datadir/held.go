package datadir

import (
	"os"
	"path/filepath"
	"sync"
)

// held has the path of each data directory that this process holds.
var held sync.Map

// Overlaps reports whether a directory contains, or lies in, a data directory that this process holds.
// Whatever may read such a directory is an administrator.
func Overlaps(path string) (overlaps bool) {
	held.Range(func(_, dir any) bool {
		overlaps = within(dir.(string), path) || within(path, dir.(string))
		return !overlaps
	})
	return overlaps
}

// within compares files rather than names, so links and letter case change nothing.
func within(inner, outer string) bool {
	target, err := os.Stat(outer)
	if err != nil {
		return false
	}
	inner, _ = filepath.Abs(inner)
	if inner, err = filepath.EvalSymlinks(inner); err != nil {
		return false
	}
	for ; ; inner = filepath.Dir(inner) {
		if info, err := os.Stat(inner); err == nil && os.SameFile(info, target) {
			return true
		}
		if inner == filepath.Dir(inner) {
			return false
		}
	}
}
