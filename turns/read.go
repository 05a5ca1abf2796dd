package turns

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

// quietFor is the longest that Follow goes without yielding, so that a stream can show that it is alive.
const quietFor = 15 * time.Second

// Get returns one of the caller's turns.
func (s *Service) Get(ctx context.Context, caller *snapshot.Caller, turnID string) (*Turn, error) {
	row, err := s.store.Turn(ctx, turnID)
	if errors.Is(err, store.ErrNotFound) || err == nil && row.KeyID != caller.Key.ID {
		return nil, ErrNotFound
	} else if err != nil {
		return nil, err
	}
	return s.open(ctx, row)
}

// List returns a page of the caller's turns, newest first. The filter's key is set here.
func (s *Service) List(ctx context.Context, caller *snapshot.Caller, filter store.TurnFilter, limit int) ([]*Turn, error) {
	filter.KeyID = caller.Key.ID
	rows, err := s.store.Turns(ctx, filter, limit)
	list := make([]*Turn, len(rows))
	for i, row := range rows {
		if list[i], err = s.open(ctx, row); err != nil {
			return nil, err
		}
	}
	return list, err
}

// Count returns how many of the caller's turns match the filter, on all pages.
func (s *Service) Count(ctx context.Context, caller *snapshot.Caller, filter store.TurnFilter) (int, error) {
	return s.store.CountTurns(ctx, caller.Key.ID, filter.ThreadID, filter.Door)
}

// Follow brings a turn up to date, at once and whenever any replica changes it, and yields after each time.
// It ends when the turn rests, or after yielding an error.
func (s *Service) Follow(ctx context.Context, t *Turn) iter.Seq[error] {
	return s.follow(ctx, t, t.Resting)
}

// FollowOnward is Follow, but goes on through the pause that the turn is in.
func (s *Service) FollowOnward(ctx context.Context, t *Turn) iter.Seq[error] {
	pause := t.Waits
	return s.follow(ctx, t, func() bool {
		return t.Ended() || t.Resting() && !slices.EqualFunc(pause, t.Waits, func(a, b *Wait) bool { return a.ID == b.ID })
	})
}

func (s *Service) follow(ctx context.Context, t *Turn, done func() bool) iter.Seq[error] {
	return func(yield func(error) bool) {
		changed, stop := s.gate.Watch(t.ID)
		defer stop()
		for {
			err := s.refresh(ctx, t)
			if s.policy.CallerByID(t.Workspace, t.KeyID) == nil {
				err = snapshot.ErrBadKey
			}
			if !yield(err) || err != nil || done() {
				return
			}
			select {
			case <-changed:
			case <-time.After(quietFor):
			case <-ctx.Done():
			case <-s.stopping:
				yield(ErrStopping)
				return
			}
		}
	}
}

func (s *Service) open(ctx context.Context, row *store.Turn) (*Turn, error) {
	t := new(Turn)
	if err := t.readUpTo(ctx, &s.store.Queries, row); err != nil {
		return nil, err
	}
	return t, s.findWaits(ctx, t)
}

func (s *Service) refresh(ctx context.Context, t *Turn) error {
	if err := t.catchUp(ctx, &s.store.Queries); err != nil {
		return err
	}
	return s.findWaits(ctx, t)
}
