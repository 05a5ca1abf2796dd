package apiserver

func (s *Server) mountSources() {}
