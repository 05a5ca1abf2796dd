package apiserver

func (s *Server) mountMCP() {}
