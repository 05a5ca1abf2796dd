// Package shell writes text for a POSIX shell, so that it stays text.
package shell

import "strings"

// Quote makes one word of any text.
func Quote(text string) string { return "'" + strings.ReplaceAll(text, "'", `'\''`) + "'" }
