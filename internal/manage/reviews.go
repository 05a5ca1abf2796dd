package manage

import (
	"sync"
	"weak"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/snapshot"
)

// review is what the validator says of one snapshot. A snapshot never changes, so nothing is worked out twice.
type review struct {
	of    weak.Pointer[snapshot.Workspace]
	world *config.World

	// problems holds a func() []config.Problem for each config.Ref that has been asked about.
	problems sync.Map
}

// reviewOf returns the review of a snapshot. Only a workspace's latest is kept.
func (s *Service) reviewOf(w *snapshot.Workspace) *review {
	if kept, ok := s.reviews.Load(w.Name); ok && kept.(*review).of.Value() == w {
		return kept.(*review)
	}
	r := &review{of: weak.Make(w), world: s.worldOf(w)}
	s.reviews.Store(w.Name, r)
	return r
}

func (r *review) problemsOf(ref config.Ref) []config.Problem {
	problems, _ := r.problems.LoadOrStore(ref, sync.OnceValue(func() []config.Problem { return r.world.Review(ref) }))
	return problems.(func() []config.Problem)()
}
