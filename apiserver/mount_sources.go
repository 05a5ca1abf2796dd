package apiserver

import "github.com/holdpoint/holdpoint/apiserver/rest"

func (s *Server) mountSources() {
	rest.RegisterCatalog(s.API, s.Catalog)
	rest.RegisterScripts(s.API, s.Gate)
}
