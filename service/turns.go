package service

import (
	"github.com/holdpoint/holdpoint/turns"
	"github.com/holdpoint/holdpoint/worker"
)

// addTurns runs agents, and serves them to people and to other programs.
func (s *Service) addTurns(*Options) error {
	agents := turns.New(turns.Options{Store: s.Store, Policy: s.Policy, Gate: s.Gate, Stopping: s.Stopping})
	work := worker.Turns{Worker: s.Worker, Service: agents}
	s.Worker.Register = append(s.Worker.Register, work.Register)
	s.loops = append(s.loops, work.Run)
	s.recoveries = append(s.recoveries, agents.AbandonOpen)
	s.MountTurns(agents)
	return nil
}
