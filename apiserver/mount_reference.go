package apiserver

import (
	"github.com/holdpoint/holdpoint/apiserver/portal/reference"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
)

func (s *Server) mountReference() { reference.Mount(s.Router, ui.New(s.Guard), s.API.OpenAPI()) }
