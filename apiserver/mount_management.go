package apiserver

import "github.com/holdpoint/holdpoint/apiserver/rest"

func (s *Server) mountManagement() { rest.RegisterManagement(s.API, s.Manage) }
