package apiserver

import (
	"net/http"
	"strings"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/portal/activity"
	"github.com/holdpoint/holdpoint/apiserver/portal/approvals"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/apiserver/problem"
	"github.com/holdpoint/holdpoint/internal/fault"
)

func (s *Server) mountPortal() {
	site := ui.New(s.Guard)
	site.Mount(s.Router)
	s.Router.GET("/", site.SignedIn(), func(c *gin.Context) { c.Redirect(http.StatusSeeOther, string(ui.Approvals)) })
	s.Router.NoRoute(func(c *gin.Context) {
		err := fault.New(fault.NotFound, "not_found", "There is no such route.")
		if strings.HasPrefix(c.GetHeader("Accept"), "text/html") {
			site.Error(c, err)
		} else {
			problem.Abort(c, err)
		}
	})
	s.approvalPages().Mount(s.Router)
	s.activityPages().Mount(s.Router)
}

func (s *Server) approvalPages() *approvals.Pages {
	return &approvals.Pages{Guard: s.Guard, Gates: s.Gate, Snapshots: s.Policy, Store: s.Store, Notify: s.Notify, Stopping: s.Stopping}
}

func (s *Server) activityPages() *activity.Pages {
	return &activity.Pages{Guard: s.Guard, Journal: s.Journal, Snapshots: s.Policy, Store: s.Store}
}
