// Package config is what can be configured: the documents, how a file is read into them, and the one validator.
//
// A field that it does not know is an error, numbers keep their digits, and no message quotes a credential.
// It does no I/O of its own beyond reading the files that a configuration file names.
package config

import "strings"

// Kind is a class of configured thing.
type Kind string

// The kinds.
const (
	KindWorkspace Kind = "workspace"
	KindUser      Kind = "user"
	KindAgent     Kind = "agent"
	KindSource    Kind = "source"
	KindServer    Kind = "server"
	KindWorkflow  Kind = "workflow"
)

// File is a configuration file. A new kind of thing is a field here and a type that implements Doc.
// Things are saved in the order of these fields.
type File struct {
	Workspace *Workspace  `json:"workspace,omitzero" doc:"The workspace's own settings."`
	Users     []*User     `json:"users,omitempty" doc:"People: they own keys, and approve calls."`
	Agents    []*Agent    `json:"agents,omitempty" doc:"The names that agents call under, each with an autonomy level."`
	Sources   []*Source   `json:"sources,omitempty" doc:"Where tools come from."`
	Servers   []*Server   `json:"servers,omitempty" doc:"Named selections of tools, to which agents connect."`
	Workflows []*Workflow `json:"workflows,omitempty" doc:"Authored plans whose steps call the tools of one server."`
}

// Doc is one configured thing. Its first field is its name, and its credentials are in fields tagged secret:"true".
type Doc interface {
	// Ref returns the thing's kind and name.
	Ref() Ref

	// URLs returns every address that Holdpoint calls on the thing's behalf.
	URLs() []string

	validate(v *validator)
}

// Ref names a configured thing within its workspace.
type Ref struct {
	Kind Kind   `json:"kind"`
	Name string `json:"name"`
}

// Settings names a workspace's own settings, of which there is one.
var Settings = Ref{KindWorkspace, "settings"}

// Ref names the thing of this kind. A user's name is their email address, in any letter case.
func (k Kind) Ref(name string) Ref {
	if k == KindUser {
		name = strings.ToLower(name)
	}
	return Ref{k, name}
}

func (r Ref) String() string { return string(r.Kind) + " " + r.Name }
