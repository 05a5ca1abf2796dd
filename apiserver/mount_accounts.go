package apiserver

import (
	"github.com/holdpoint/holdpoint/apiserver/oauth"
	"github.com/holdpoint/holdpoint/apiserver/portal/connect"
	"github.com/holdpoint/holdpoint/apiserver/portal/settings"
	"github.com/holdpoint/holdpoint/apiserver/portal/signin"
	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/gate/credentials"
	"github.com/holdpoint/holdpoint/internal/sso"
)

func (s *Server) mountAccounts() {
	rest.RegisterSessions(s.API)
	rest.RegisterKeys(s.API)
	settings.Mount(s.Router, s.Guard, s.Manage)
	connect.Mount(s.Router, s.Guard, s.Gate, credentials.New(s.Store, s.Policy, s.Guard.URL("")))
}

// MountSignIn adds the ways in for browsers and MCP clients. provider is nil when there is no single sign-on.
func (s *Server) MountSignIn(provider *sso.Provider) {
	authorizer := oauth.New(s.Guard, s.Store)
	authorizer.Mount(s.Router)
	signin.Mount(s.Router, s.Guard, authorizer, provider)
}
