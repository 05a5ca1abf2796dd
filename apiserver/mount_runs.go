package apiserver

import (
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/apiserver/portal/workflows"
	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/runs"
)

// MountRuns adds the routes and pages of workflows and their runs.
func (s *Server) MountRuns(service *runs.Service) {
	rest.RegisterRuns(s.API, service)
	pages := &workflows.Pages{Site: ui.New(s.Guard), Runs: service, Approvals: s.approvalPages()}
	pages.Mount(s.Router)
}
