package service

import (
	"github.com/holdpoint/holdpoint/runs"
	"github.com/holdpoint/holdpoint/worker"
)

func (s *Service) addFlows(o *Options) error { //nolint:unparam // Every part is added in the same way.
	service := runs.New(runs.Options{
		Store: s.Store, Policy: s.Policy, Gate: s.Gate, Accounts: s.Accounts, Manage: s.Manage, PublicURL: o.PublicURL, Stopping: s.stopping,
	})
	s.Policy.SetRunner(service)
	s.Catalog.SetDrafter(service)
	working := worker.Runs{Worker: s.Worker, Service: service}
	s.Worker.Register = append(s.Worker.Register, working.Register)
	s.loops = append(s.loops, working.Run)
	s.recoveries = append(s.recoveries, service.AbandonOpen)
	s.MountRuns(service)
	return nil
}
