package apiserver

func (s *Server) mountPortal() {}
