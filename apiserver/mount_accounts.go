package apiserver

func (s *Server) mountAccounts() {}
