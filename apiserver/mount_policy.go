package apiserver

import (
	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/whatif"
)

// WhatIf returns the service that explains and replays calls. It keeps no state of its own.
func (p *Parts) WhatIf() *whatif.Service {
	return whatif.New(p.Store, p.Policy, p.Journal, p.Manage, gate.StoredArguments)
}

func (s *Server) mountPolicy() { rest.RegisterPolicy(s.API, s.WhatIf()) }
