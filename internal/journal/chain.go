package journal

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/holdpoint/holdpoint/internal/loop"
	"github.com/holdpoint/holdpoint/internal/store"
)

const (
	sealEvery = 5 * time.Second

	// sealEvents is the most events under one seal, and about the most that one transaction trims.
	sealEvents = 5000
	sealsRead  = 100
	hintSize   = 8
)

// Chain makes the journal tamper-evident. It hashes events into a chain of seals behind the call path's back,
// and keys each seal, so that the database alone is not enough to forge one.
type Chain struct {
	store *store.Store
}

// NewChain returns the chain of a store's journal.
func NewChain(s *store.Store) *Chain { return &Chain{s} }

// Run seals and summarises new events until ctx ends.
func (c *Chain) Run(ctx context.Context) {
	loop.Every(ctx, sealEvery, "journal events could not be sealed or summarised", c.sealAll)
}

func (c *Chain) sealAll(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, store.PassTimeout)
	defer cancel()
	workspaces, err := c.store.PolicyVersions(ctx)
	for _, w := range workspaces {
		err = errors.Join(err, c.CatchUp(ctx, w.Name))
	}
	return err
}

// CatchUp seals a workspace's new events, and adds them to the hourly summary that charts and filters read.
func (c *Chain) CatchUp(ctx context.Context, workspace string) error {
	last, err := c.seal(ctx, workspace)
	if err != nil {
		return err
	}
	reached, err := c.store.SummarisedSeq(ctx, workspace)
	for reached < last.LastSeq && err == nil {
		err = c.store.Tx(ctx, func(q *store.Queries) (err error) {
			if err = q.LockSeals(ctx, workspace); err == nil {
				reached, err = q.Summarise(ctx, workspace, last.LastSeq, sealEvents)
			}
			return err
		})
	}
	return err
}

// seal brings a workspace's chain up to date, and returns its last seal.
func (c *Chain) seal(ctx context.Context, workspace string) (*store.Seal, error) {
	last, err := c.store.LastSeal(ctx, workspace)
	if err != nil {
		return nil, err
	}
	if newest, err := c.store.NewestSeq(ctx, workspace); err != nil || newest <= last.LastSeq {
		return last, err
	}
	settled, err := c.store.SettledSeq(ctx, workspace)
	for more := true; more && err == nil; {
		err = c.store.Tx(ctx, func(q *store.Queries) error {
			if err := q.LockSeals(ctx, workspace); err != nil {
				return err
			}
			if last, err = q.LastSeal(ctx, workspace); err != nil {
				return err
			}
			leaves, err := q.Leaves(ctx, workspace, last.LastSeq, settled, sealEvents)
			if more = len(leaves) == sealEvents; len(leaves) == 0 {
				return err
			}
			last = c.link(last, leaves)
			return q.InsertSeal(ctx, last)
		})
	}
	return last, err
}

// link returns the seal that follows previous and covers leaves.
func (c *Chain) link(previous *store.Seal, leaves []*store.Leaf) *store.Seal {
	seal := &store.Seal{Workspace: previous.Workspace, N: previous.N + 1}
	hash := sha256.New()
	hash.Write(previous.Hash)
	for _, leaf := range leaves {
		hash.Write(leaf.Hash)
		seal.LastSeq, seal.NewestID = leaf.Seq, max(seal.NewestID, leaf.ID)
		seal.Hints = append(seal.Hints, leaf.Hash[:hintSize]...)
	}
	seal.Hash = hash.Sum(nil)
	seal.MAC = c.mac(seal)
	return seal
}

func (c *Chain) mac(s *store.Seal) []byte {
	return c.store.Digest([]byte("seal"), []byte(s.Workspace), fmt.Append(nil, s.N, s.LastSeq, s.Trimmed), []byte(s.NewestID), s.Hash, s.Hints)
}

// Trim deletes a workspace's events from before a time, whole seals at once, and signs where the chain now starts.
func (c *Chain) Trim(ctx context.Context, workspace string, before time.Time) error {
	_, err := c.seal(ctx, workspace)
	for more := true; more && err == nil; {
		err = c.store.Tx(ctx, func(q *store.Queries) error {
			if err := q.LockSeals(ctx, workspace); err != nil {
				return err
			}
			seals, err := q.Seals(ctx, workspace, 0, sealsRead)
			start := c.lastBefore(seals, before)
			if more = start != nil && !start.Trimmed; !more {
				return err
			}
			start.Trimmed, start.Hints = true, []byte{}
			start.MAC = c.mac(start)
			if err := q.TrimSummary(ctx, start); err != nil {
				return err
			}
			return q.TrimUpTo(ctx, start)
		})
	}
	return err
}

// lastBefore returns the last of the leading seals that one transaction may trim. It stops at a seal that is
// not Holdpoint's own, so that a forged date cannot have retention remove recent events.
func (c *Chain) lastBefore(seals []*store.Seal, before time.Time) (last *store.Seal) {
	events := 0
	for _, seal := range seals {
		if events >= sealEvents || !seal.Before(before) || !c.genuine(seal) || last != nil && seal.N != last.N+1 {
			break
		}
		last, events = seal, events+len(seal.Hints)/hintSize
	}
	return last
}
