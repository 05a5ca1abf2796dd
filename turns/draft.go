package turns

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/holdpoint/holdpoint/internal/loop"
)

// fragmentEvery is the least time between two writes of a reply that is arriving.
const fragmentEvery = 50 * time.Millisecond

// drafter logs a reply's text as hear is given it, at most once each fragmentEvery, and also when the model then pauses.
// What it has not written when the reply ends, or could not write, is in the step. Call stop before using the turn again.
func (s *Service) drafter(ctx context.Context, t *Turn, stepID string) (hear func(string), stop func()) {
	var (
		mu      sync.Mutex
		text    strings.Builder
		writing sync.WaitGroup
	)
	grown := make(chan struct{}, 1)
	open, end := context.WithCancel(ctx)
	writing.Go(func() {
		offset := 0
		for range grown {
			mu.Lock()
			more := text.String()[offset:]
			mu.Unlock()
			if more == "" {
				continue
			}
			_ = t.add(ctx, &s.store.Queries, "", &entry{Fragment: &fragment{Index: len(t.Steps), ID: stepID, Offset: offset, Text: more}})
			if offset += len(more); !loop.Sleep(open, fragmentEvery) {
				return
			}
		}
	})
	hear = func(more string) {
		mu.Lock()
		defer mu.Unlock()
		text.WriteString(more)
		select {
		case grown <- struct{}{}:
		default:
		}
	}
	return hear, func() {
		end()
		close(grown)
		writing.Wait()
	}
}
