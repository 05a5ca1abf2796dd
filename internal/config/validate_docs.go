package config

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/policy"
)

// maxWait is well past the time for which any MCP client waits for a reply.
const maxWait = policy.Duration(policy.AutonomyExpires)

// shortRetention is the day for which clients commonly count on an idempotency key. A shorter retention draws a warning.
const shortRetention = 24 * time.Hour

// leadingField is a field's name at the start of an error of kinds.Spec.Validate.
var leadingField = regexp.MustCompile(`^([a-z_]+(?:\.[a-z_]+|\[\d+\])*): `)

// Normalise writes a document's email addresses and a user's role as they are stored.
func Normalise(doc Doc) {
	if user, ok := doc.(*User); ok {
		user.Email, user.Role = strings.ToLower(user.Email), cmp.Or(user.Role, policy.RoleMember)
	}
	if owner := OwnerOf(doc); owner != nil {
		*owner = strings.ToLower(*owner)
	}
}

// OwnerOf returns the place of a document's owner, or nil for a kind that only admins manage.
func OwnerOf(doc Doc) *string {
	switch doc := doc.(type) {
	case *Source:
		return &doc.Owner
	case *Server:
		return &doc.Owner
	case *Workflow:
		return &doc.Owner
	}
	return nil
}

// FrozenOf returns the place of a document's freeze, or nil for a kind that cannot be frozen.
func FrozenOf(doc Doc) *bool {
	switch doc := doc.(type) {
	case *Workspace:
		return &doc.Frozen
	case *Agent:
		return &doc.Frozen
	}
	return nil
}

// Uses reports whether a document cannot do without the thing.
func Uses(doc Doc, ref Ref) bool {
	user, ok := doc.(interface{ uses(Ref) bool })
	return ok && user.uses(ref)
}

func (s *Server) uses(ref Ref) bool {
	return ref == KindAgent.Ref(s.Agent) || ref.Kind == KindSource && slices.Contains(s.Sources, ref.Name)
}

func (w *Workspace) validate(v *validator) {
	v.toolRefs("disabled_tools", w.DisabledTools)
	if w.MaxPendingPerKey < 0 {
		v.fail("max_pending_per_key", "must be at least 1")
	}
	if w.KeepGatesFor() < shortRetention {
		v.warn("gate_retention", "an Idempotency-Key is forgotten with its call, so a repeat more than %s later runs again", w.GateRetention)
	}
	v.target(w.Target)
}

func (u *User) validate(v *validator) {
	if u.Email == "" {
		v.fail("email", "is missing")
	} else {
		v.email("email", u.Email)
	}
	v.label("name", u.Name)
	oneOf(v, "role", u.Role, policy.RoleOwner, policy.RoleAdmin, policy.RoleMember)
	v.groupNames(u.Groups)
	v.behaviour("ceiling", u.Ceiling)
	v.toolRefs("disabled_tools", u.DisabledTools)
}

func (a *Agent) validate(v *validator) {
	v.name(a.Name)
	oneOf(v, "level", a.Level, policy.LevelFull, policy.LevelSupervised, policy.LevelReadOnly)
	v.toolRefs("auto_approve", a.AutoApprove)
	v.toolRefs("always_ask", a.AlwaysAsk)
	if a.Callback != (Callback{}) && v.address("callback.url", a.Callback.URL) && a.Callback.Secret == "" {
		v.warn("callback.secret", "is missing, so the receiver cannot tell that an event came from Holdpoint")
	}
	v.signingSecret("callback.secret", a.Callback.Secret)
	a.validateTurns(v)
}

func (s *Source) validate(v *validator) {
	if v.name(s.Name); s.Name == flow.Source {
		v.fail("name", "%s is taken: servers offer their workflows under it", quote(s.Name))
	}
	v.owner(s.Owner)
	if !v.saved {
		s.validateSpec(v)
	}
	oneOf(v, "capability", s.Capability, policy.Capabilities()...)
	if s.Capability != "" && s.Builtin != nil {
		v.fail("capability", "a built-in has its own capability")
	}
	for _, name := range slices.Sorted(maps.Keys(s.Behaviours)) {
		at := child("behaviours", name)
		if v.behaviour(at, s.Behaviours[name]); s.Behaviours[name] == "" {
			v.fail(at, "must be read, write or delete")
		}
		v.matchesTool(at, name, []string{s.Name}, func(_, tool string) bool { return tool == name })
	}
	s.validateAuth(v)
	v.target(s.Target)
	v.rules(s.Rules, s.Owner, []string{s.Name}, func(string, string) bool { return true })
}

func (s *Source) validateSpec(v *validator) {
	err := s.Validate()
	if err == nil {
		return
	}
	field, message := "", err.Error()
	for parts := leadingField.FindStringSubmatch(message); parts != nil; parts = leadingField.FindStringSubmatch(message) {
		field, message = child(field, parts[1]), message[len(parts[0]):]
	}
	v.fail(field, "%s", message)
}

func (s *Source) validateAuth(v *validator) {
	a := s.Auth
	oneOf(v, "auth.per_user", a.PerUser, PerUserSecret, PerUserOAuth)
	client := given(a.AuthorizeURL, a.TokenURL, a.ClientID, a.ClientSecret)
	switch {
	case a.PerUser != PerUserOAuth && len(client)+len(a.Scopes) > 0:
		v.fail("auth.per_user", "must be oauth for the OAuth client's settings to apply")
	case a.PerUser == "":
	case s.Builtin != nil:
		v.fail("auth", "a built-in takes no credential")
	case s.MCP != nil && s.MCP.ValidatePerUser() != nil:
		v.fail("mcp.credential_in", "is missing; %s", leadingField.ReplaceAllString(s.MCP.ValidatePerUser().Error(), ""))
	case a.PerUser == PerUserOAuth && (s.MCP == nil || s.MCP.URL == "" || a.AuthorizeURL+a.TokenURL != ""):
		// Only an MCP server at an address says where its authorization server is.
		v.address("auth.authorize_url", a.AuthorizeURL)
		v.address("auth.token_url", a.TokenURL)
		if a.ClientID == "" {
			v.fail("auth.client_id", "is missing")
		}
	}
}

func (s *Server) validate(v *validator) {
	v.name(s.Name)
	v.owner(s.Owner)
	listed := map[string]bool{}
	for i, name := range s.Sources {
		if v.exists(index("sources", i), KindSource, name); listed[name] {
			v.fail(index("sources", i), "%s is listed twice", quote(name))
		}
		listed[name] = true
	}
	if len(s.Sources) == 0 {
		v.warn("sources", "there are none, so the server has no tools")
	}
	for i, entry := range s.Tools {
		v.matchesTool(index("tools", i), entry, s.Sources, (&Server{Tools: []string{entry}}).Selects)
	}
	if s.Unprefixed != "" && !listed[s.Unprefixed] {
		v.fail("unprefixed", "must name one of the server's sources%s", v.suggest(s.Unprefixed, s.Sources))
	}
	v.groupNames(s.Groups)
	for i, group := range s.Groups {
		if !v.groups[strings.ToLower(group)] {
			v.warn(index("groups", i), "no user is in the group %s", quote(group))
		}
	}
	if s.Agent != "" {
		v.exists("agent", KindAgent, s.Agent)
	}
	oneOf(v, "on_pause", s.OnPause, policy.OnPauseDeny, policy.OnPauseHold)
	if s.Wait > maxWait {
		v.fail("wait", "may be at most %s", maxWait)
	}
	v.target(s.Target)
	v.rules(s.Rules, s.Owner, s.Sources, s.Selects)
}
