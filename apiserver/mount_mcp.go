package apiserver

import "github.com/holdpoint/holdpoint/apiserver/mcp"

func (s *Server) mountMCP() { mcp.Register(s.Router, s.Guard, s.Gate, s.Policy, s.Stopping) }
