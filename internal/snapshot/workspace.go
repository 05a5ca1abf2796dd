package snapshot

import (
	"sync/atomic"
	"time"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

// Workspace is one version of a tenant's policy. Nothing in it changes once it is published.
type Workspace struct {
	Name    string
	Version int64

	// Items is every stored document, of any kind.
	Items    config.Stored
	Settings *config.Item[*config.Workspace]
	Policy   *policy.Workspace

	// Users is keyed by email in lower case, Callers by key id, and the others by name.
	Users     map[string]*User
	UsersByID map[string]*User
	Agents    map[string]*Agent
	Sources   map[string]*Source
	Servers   map[string]*Server
	Callers   map[string]*Caller

	standing   map[standingKey][]*store.StandingAnswer
	answered   map[store.UserAgent]bool
	repeatable map[store.Repeatable]bool

	loadedAt  time.Time
	confirmed atomic.Pointer[time.Time]
}

// Unconfirmed returns how long ago PostgreSQL last said that this was the current version.
func (w *Workspace) Unconfirmed() time.Duration { return time.Since(*w.confirmed.Load()) }

// MayRepeat reports whether the key had a held call to the tool when this version began. If it had none,
// a call that this version allows outright cannot be a repeat of a held one, and needs no lookup.
func (w *Workspace) MayRepeat(keyID, servedName string) bool {
	return w.repeatable[store.Repeatable{KeyID: keyID, ServedName: servedName}]
}

// User is a configured person.
type User struct {
	*config.Item[*config.User]
	Workspace string
	Policy    *policy.User
}

// Person returns the user as authenticated over a channel.
func (u *User) Person(channel policy.Channel, scopes ...identity.Scope) *identity.Person {
	return &identity.Person{
		Workspace: u.Workspace, UserID: u.ID, Email: u.Policy.Email, Role: u.Policy.Role, Groups: u.Policy.Groups,
		Channel: channel, Scopes: scopes,
	}
}

// Agent is a configured agent.
type Agent struct {
	*config.Item[*config.Agent]
	Policy *policy.Agent
}

// World returns what the validator knows of the workspace. Its maps are the caller's own, and its documents are not.
func (w *Workspace) World() *config.World {
	world := w.Items.World()
	world.Compiled = map[config.Ref]*policy.Rules{}
	for _, server := range w.Servers {
		world.Compiled[server.Doc.Ref()] = server.Policy.Rules
	}
	for name, src := range w.Sources {
		world.Compiled[src.Doc.Ref()] = src.Policy.Rules
		if src.Listed {
			tools := make([]*source.Tool, len(src.Tools))
			for i, tool := range src.Tools {
				tools[i] = tool.Def
			}
			world.Tools[name] = tools
		}
	}
	return world
}
