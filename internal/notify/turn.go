package notify

import (
	"context"
	"encoding/hex"
	"errors"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/notify/notice"
	"github.com/holdpoint/holdpoint/internal/store"
)

const (
	// A turn is over well before its lease, so only a replica that died leaves one to run out.
	sendTimeout = 10 * time.Second
	turnTimeout = 20 * time.Second
	lease       = 25 * time.Second

	// A destination gets notes a gap apart, which is Slack's rate. After a burst of them it gets one each
	// digestGap, until it has been left alone for a quiet spell.
	gap       = time.Second
	burst     = 5
	digestGap = 10 * time.Second
	quiet     = time.Minute

	// digestFrom is how many due notices make a digest even at the start of a burst.
	digestFrom = 4
	maxBatch   = 500
)

// turn is one replica's turn at a destination, in which it sends at most one note.
type turn struct {
	destination *store.Destination
	gates       map[string]*notice.Gate
	dropped     []*store.Notice

	// carried are the notices that the note was for. The rest is how that went.
	carried []*store.Notice
	medium  Medium
	posted  store.SlackMessage
	failure *failure
}

// takeTurn serves a destination if it is free, and reports whether it can be served again at once.
// It is not cut short with ctx, so a replica that stops records what it has sent.
func (s *Service) takeTurn(ctx context.Context, id string) (again bool, err error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), turnTimeout)
	defer cancel()
	t := new(turn)
	if t.destination, err = s.store.TakeTurn(ctx, id, lease, quiet); errors.Is(err, store.ErrNotFound) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	due, err := s.store.DueNotices(ctx, id, maxBatch)
	switch {
	case len(due) == 0:
	case due[0].Occasion == store.OccasionEnded:
		err = s.updateMessages(ctx, t, due[0])
	case due[0].Occasion == store.OccasionOutcome:
		err = s.sendDue(ctx, t, due[:1])
	default:
		err = s.sendDue(ctx, t, slices.DeleteFunc(due, func(n *store.Notice) bool { return n.Occasion == store.OccasionEnded }))
	}
	if err != nil {
		return false, err
	}
	pause, err := s.record(ctx, t)
	return err == nil && len(due) > 0 && pause == 0, err
}

// sendDue sends the oldest of the notices that still hold, or a digest of them all.
func (s *Service) sendDue(ctx context.Context, t *turn, due []*store.Notice) (err error) {
	gateIDs := make([]string, len(due))
	for i, n := range due {
		gateIDs[i] = n.GateID
	}
	if t.gates, err = s.currentGates(ctx, gateIDs...); err != nil {
		return err
	}
	var way route
	for _, n := range due {
		g := t.gates[n.GateID]
		if g == nil {
			continue // Its row has gone with the gate.
		}
		if r, still := s.routes(g, n.Occasion)[n.Destination]; still {
			way, t.carried = r, append(t.carried, n)
			continue
		}
		// The gate has ended, or its target has changed and the notice follows it.
		t.dropped = append(t.dropped, n)
		if _, err := s.queueRoutes(ctx, g, n.Occasion); err != nil {
			return err
		}
	}
	if len(t.carried) == 0 {
		return nil
	}
	if len(t.carried) < digestFrom && t.destination.Streak < burst {
		t.carried = t.carried[:1]
	}
	if t.medium = way.medium; t.destination.Gone {
		t.failure = errGone
		return nil
	}
	t.posted, t.failure = s.send(ctx, way, s.noteOf(t))
	return nil
}

// noteOf returns the note that carries a turn's notices. The same notices always make the same id.
func (s *Service) noteOf(t *turn) *note {
	n := &note{workspace: t.destination.Workspace, inboxURL: s.inboxURL, at: t.carried[0].CreatedAt.UTC()}
	parts, listed := [][]byte{[]byte("note"), []byte(t.destination.ID)}, map[string]bool{}
	for _, carried := range t.carried {
		parts = append(parts, []byte(carried.GateID), []byte(carried.Occasion))
		if !listed[carried.GateID] {
			listed[carried.GateID], n.items = true, append(n.items, item{t.gates[carried.GateID], carried.Occasion})
		}
	}
	const idBytes = 16
	n.id = "msg_" + hex.EncodeToString(s.store.Digest(parts...)[:idBytes])
	return n
}

// send makes one attempt.
func (s *Service) send(ctx context.Context, r route, n *note) (posted store.SlackMessage, _ *failure) {
	ctx, cancel := context.WithTimeout(ctx, sendTimeout)
	defer cancel()
	switch r.medium {
	case SlackWebhook:
		return posted, s.postToSlackWebhook(ctx, r, n)
	case SlackChannel, SlackDirect:
		return s.postAsSlackApp(ctx, r, n)
	case Email:
		return posted, s.mail.send(ctx, r.address, n)
	default:
		return posted, s.postJSON(ctx, r, n)
	}
}
