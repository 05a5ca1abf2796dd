package apiserver

func (s *Server) mountManagement() {}
