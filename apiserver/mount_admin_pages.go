package apiserver

import "github.com/holdpoint/holdpoint/apiserver/portal/admin"

func (s *Server) mountAdminPages() {
	pages := &admin.Pages{
		Guard: s.Guard, Store: s.Store, Manage: s.Manage, Catalog: s.Catalog, Gates: s.Gate, Notify: s.Notify,
		WhatIf: s.WhatIf(), Activity: s.activityPages(), Approvals: s.approvalPages(),
	}
	pages.Mount(s.Router)
}
