package manage

import (
	"sync"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/snapshot"
)

// review is what the validator says of one snapshot. A snapshot never changes, so nothing is worked out twice.
type review struct {
	world *config.World

	// problems holds a func() []config.Problem for each config.Ref that has been asked about.
	problems sync.Map
}

// reviewOf returns the review of a snapshot. Only a workspace's latest is kept.
func (s *Service) reviewOf(w *snapshot.Workspace) *review {
	r, ok := s.reviews.Load(w.Name, w)
	if !ok {
		r = &review{world: s.worldOf(w)}
		s.reviews.Store(w.Name, w, r)
	}
	return r
}

func (r *review) problemsOf(ref config.Ref) []config.Problem {
	problems, _ := r.problems.LoadOrStore(ref, sync.OnceValue(func() []config.Problem { return r.world.Review(ref) }))
	return problems.(func() []config.Problem)()
}
