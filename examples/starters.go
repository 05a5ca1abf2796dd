// Package examples gives the binary the same starter configurations that people read here.
package examples

import "embed"

// Starters has CLIENT/holdpoint.yaml for each client that `holdpoint init` knows.
//
//go:embed claude-code/holdpoint.yaml cursor/holdpoint.yaml
var Starters embed.FS
