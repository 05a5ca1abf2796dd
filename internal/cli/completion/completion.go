// Package completion is holdpoint completion. Its scripts hold no list of commands and no path: they ask the
// program that is being typed, so they stay right across upgrades and a release archive can carry them as they are.
package completion

import (
	"embed"

	"github.com/holdpoint/holdpoint/internal/cli"
)

//go:embed scripts
var scripts embed.FS

// Script is the command.
type Script struct {
	Shell string `arg:"" enum:"bash,zsh,fish" help:"bash, zsh or fish."`
}

// Run prints the shell's script.
func (c *Script) Run(t *cli.Terminal) error {
	script, err := scripts.ReadFile("scripts/holdpoint." + c.Shell)
	if err == nil {
		_, err = t.Out.Write(script)
	}
	return err
}
