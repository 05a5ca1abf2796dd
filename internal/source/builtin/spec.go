// Package builtin holds the tools that ship with Holdpoint: Files, Memory, HTTP Client, Code Runner and Workflow Builder.
// None is served until a source names it.
package builtin

import (
	"errors"
	"fmt"
	"path/filepath"

	"github.com/holdpoint/holdpoint/internal/netguard"
)

// Kind names a built-in. It is also the capability under which the tier table lists its tools.
type Kind string

// The built-ins.
const (
	Files           Kind = "files"
	Memory          Kind = "memory"
	HTTPClient      Kind = "http_client"
	CodeRunner      Kind = "code_runner"
	WorkflowBuilder Kind = "workflow_builder"
)

// Spec switches one built-in on.
type Spec struct {
	Kind Kind `json:"kind" doc:"Which built-in."`

	Root string `json:"root,omitempty" doc:"For files: the directory to which it is confined."`

	AllowPrivate []string `json:"allow_private,omitempty" doc:"For http_client: the private hosts and networks that it may reach."`
}

// Validate reports the first thing wrong with the spec.
func (s *Spec) Validate() error {
	switch {
	case s.Kind != Files && s.Kind != Memory && s.Kind != HTTPClient && s.Kind != CodeRunner && s.Kind != WorkflowBuilder:
		return fmt.Errorf("kind: %q is not one of files, memory, http_client, code_runner and workflow_builder", s.Kind)
	case s.Kind == Files && !filepath.IsAbs(s.Root):
		return errors.New("root: must be the absolute path of a directory on the server")
	case s.Kind != Files && s.Root != "":
		return errors.New("root: goes with kind files")
	case s.Kind != HTTPClient && len(s.AllowPrivate) > 0:
		return errors.New("allow_private: goes with kind http_client")
	}
	for _, entry := range s.AllowPrivate {
		if err := netguard.CheckAllowed(entry); err != nil {
			return fmt.Errorf("allow_private: %q %w", entry, err)
		}
	}
	return nil
}
