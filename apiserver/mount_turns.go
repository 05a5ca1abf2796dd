package apiserver

import (
	"github.com/holdpoint/holdpoint/apiserver/a2a"
	"github.com/holdpoint/holdpoint/apiserver/agui"
	"github.com/holdpoint/holdpoint/apiserver/portal/playground"
	"github.com/holdpoint/holdpoint/turns"
)

// MountTurns adds the surfaces on which an agent is spoken to.
func (s *Server) MountTurns(agents *turns.Service) {
	(&agui.Door{Guard: s.Guard, Turns: agents}).Mount(s.Router)
	(&a2a.Door{Guard: s.Guard, Turns: agents, Version: s.Version}).Mount(s.Router)
	(&playground.Pages{Guard: s.Guard, Snapshots: s.Policy, Store: s.Store, Turns: agents, Approvals: s.approvalPages()}).Mount(s.Router)
}
