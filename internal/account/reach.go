package account

import (
	"cmp"
	"slices"
	"strings"

	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

const (
	maxReachEntries = 500
	maxEntryLength  = 256
)

// surfaces are the places where a key's agent may say that it talks to people.
var surfaces = []policy.Surface{"", "web", "api", policy.SurfaceSlack, policy.SurfaceTelegram, policy.SurfaceSMS}

// Reach is what a key is narrowed to. Empty fields do not narrow it.
type Reach struct {
	Servers []string         `json:"servers,omitempty"`
	Tools   []string         `json:"tools,omitempty" doc:"Names or wildcards: source__tool, or a bare name for any source."`
	Ceiling policy.Behaviour `json:"ceiling,omitempty" doc:"read, write or delete"`
	Surface policy.Surface   `json:"surface,omitempty" doc:"web or api; or slack, telegram or sms, where nobody can be asked."`
}

func reachOf(row *store.Key) Reach {
	return Reach{row.Servers, row.Tools, row.Ceiling, policy.Surface(row.Surface)}
}

func (r Reach) check() error {
	unfit := func(entries []string) bool {
		return len(entries) > maxReachEntries || slices.ContainsFunc(entries, func(e string) bool { return e == "" || len(e) > maxEntryLength })
	}
	switch {
	case unfit(r.Servers):
		return invalid("A key takes at most %d servers, each of 1 to %d bytes.", maxReachEntries, maxEntryLength)
	case unfit(r.Tools):
		return invalid("A key takes at most %d tools, each of 1 to %d bytes.", maxReachEntries, maxEntryLength)
	case r.Ceiling != "" && !r.Ceiling.Valid():
		return invalid("The ceiling must be read, write or delete.")
	case !slices.Contains(surfaces, r.Surface):
		return invalid("The surface must be web, api, slack, telegram or sms.")
	}
	return nil
}

// narrow applies r to the key. A list may lose entries but gain none: whether one wildcard covers another
// depends on tools that a source has yet to list.
func (r Reach) narrow(row *store.Key) error {
	gains := func(was, now []string) bool {
		return len(was) > 0 && slices.ContainsFunc(now, func(entry string) bool { return !slices.Contains(was, entry) })
	}
	const widens = "A key can only be narrowed, and this would %s. Make a new key instead."
	switch {
	case gains(row.Servers, r.Servers):
		return invalid(widens, "add a server")
	case gains(row.Tools, r.Tools):
		return invalid(widens, "add a tool")
	case r.Ceiling != "" && r.Ceiling.Exceeds(row.Ceiling):
		return invalid(widens, "raise its ceiling")
	case r.Surface != "" && row.Surface != "" && string(r.Surface) != row.Surface:
		return invalid(widens, "change its surface")
	}
	if len(r.Servers) > 0 {
		row.Servers = r.Servers
	}
	if len(r.Tools) > 0 {
		row.Tools = r.Tools
	}
	row.Ceiling, row.Surface = cmp.Or(r.Ceiling, row.Ceiling), cmp.Or(string(r.Surface), row.Surface)
	return nil
}

// serverFor returns the server, if there is one, and an error unless it admits the user.
func serverFor(w *snapshot.Workspace, user *snapshot.User, name string) (*snapshot.Server, error) {
	server := w.Servers[name]
	if server == nil {
		return nil, invalid("There is no server named %q.", journal.Name(name))
	}
	if !server.Policy.Admits(user.Policy) {
		return server, fault.New(fault.Forbidden, "server_not_open", "The server %s is not open to %s, who is in none of its groups.", name, user.Policy.Email)
	}
	return server, nil
}

// agentFor returns the agent of a key for the servers. An agent's level decides what runs unasked,
// so a member cannot choose it: they get the one that the servers name.
func agentFor(w *snapshot.Workspace, by *identity.Person, user *snapshot.User, servers []string, asked string) (*snapshot.Agent, error) {
	var named []string
	for _, name := range servers {
		// An admin may make a key ahead of the user's group. The door checks the group on every call.
		server, err := serverFor(w, user, name)
		if err != nil && (server == nil || !by.Role.IsAdmin()) {
			return nil, err
		}
		named = append(named, server.Doc.Agent)
	}
	common := ""
	if named = slices.Compact(named); len(named) == 1 {
		common = named[0]
	}
	switch name := cmp.Or(asked, common); {
	case by.Role.IsAdmin() && name == "":
		return nil, invalid("Name the key's agent, or a server that names one.")
	case by.Role.IsAdmin():
	case len(servers) == 0:
		return nil, fault.New(fault.Forbidden, "admin_required", "Name the server that the key is for. Only an admin makes a key for every server.")
	case common == "":
		return nil, fault.New(fault.Forbidden, "admin_required",
			"The key's servers do not name one agent for their members. Ask an admin to set the server's agent.")
	case name != common:
		return nil, fault.New(fault.Forbidden, "admin_required", "The server gives its members the agent %s. Only an admin picks another.", common)
	}
	if agent := w.Agents[cmp.Or(asked, common)]; agent != nil {
		return agent, nil
	}
	return nil, invalid("There is no agent named %q.", journal.Name(cmp.Or(asked, common)))
}

// checkTools refuses an entry whose source does not exist, since that key would reach nothing.
func checkTools(w *snapshot.Workspace, entries []string) error {
	for _, entry := range entries {
		source, _, prefixed := strings.Cut(entry, snapshot.Separator)
		if prefixed && !strings.Contains(source, "*") && w.Sources[source] == nil && source != flow.Source {
			return invalid("The tool %q names the source %q, and there is none.", entry, source)
		}
	}
	return nil
}
