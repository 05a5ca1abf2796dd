package apiserver

func (s *Server) mountPolicy() {}
