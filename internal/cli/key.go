package cli

import (
	"os"
	"strings"
)

// Key returns an agent's key: the one in file if that is named, and otherwise the one given.
func Key(given, file string) (string, error) {
	if file == "" {
		return strings.TrimSpace(given), nil
	}
	data, err := os.ReadFile(file)
	return strings.TrimSpace(string(data)), err
}
