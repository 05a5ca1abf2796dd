package policy

import "strings"

// Wildcard reports whether name matches pattern, in which * stands for any run of characters, slashes included.
func Wildcard(pattern, name string) bool {
	part, pattern, starred := strings.Cut(pattern, "*")
	if !starred {
		return part == name
	}
	name, found := strings.CutPrefix(name, part)
	for found {
		if part, pattern, starred = strings.Cut(pattern, "*"); !starred {
			return strings.HasSuffix(name, part)
		}
		_, name, found = strings.Cut(name, part)
	}
	return false
}
