package apiserver

func (s *Server) mountAdminPages() {}
