// Package notify tells people that a call is waiting, and agents how it ended.
//
// A notice is stored before it is sent and is retried until its gate ends, so a restart loses none, though one may
// arrive twice. Across replicas, a destination has one sender at a time and a pace; what piles up goes as a digest.
// Notes are written from notice.Gate alone, and no error or event holds a secret address.
package notify

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/notify/notice"
	"github.com/holdpoint/holdpoint/internal/notify/slackapp"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

const (
	pollEvery = time.Second

	// sendersAtOnce is how many destinations one notification, or the background loop, writes to at a time.
	sendersAtOnce = 32
)

// Gates says what a notification may know of gates.
type Gates interface {
	Notices(ctx context.Context, gateIDs ...string) (map[string]*notice.Gate, error)
}

// Options is what a Service is made of.
type Options struct {
	Store     *store.Store
	Policy    *snapshot.Cache
	Gates     Gates
	PublicURL string

	// Mail and Slack are nil where they are not configured.
	Mail  *Mailer
	Slack *slackapp.App
}

// Service is one replica's sender.
type Service struct {
	store    *store.Store
	policy   *snapshot.Cache
	gates    Gates
	inboxURL string
	mail     *Mailer
	slack    *slackapp.App

	// clients has the guarded client under false, and the one that may reach private addresses under true.
	clients map[bool]*netguard.Client
}

// New returns a service. Run must be running for retries and digests.
func New(o Options) *Service {
	return &Service{
		store: o.Store, policy: o.Policy, gates: o.Gates, mail: o.Mail, slack: o.Slack,
		inboxURL: strings.TrimRight(o.PublicURL, "/") + "/approvals",
		clients: map[bool]*netguard.Client{
			false: netguard.New(netguard.Options{}), true: netguard.New(netguard.Options{AllowPrivate: true}),
		},
	}
}

// Slack returns the Slack app, or nil.
func (s *Service) Slack() *slackapp.App { return s.slack }

// Senders says what this deployment can send with.
func (s *Service) Senders() config.Senders {
	return config.Senders{Mail: s.mail != nil, Slack: s.slack != nil}
}

// Notify queues an occasion's notices, once however often it is called, and sends to the destinations that are free.
// A delivery that fails is not an error: Run tries it again.
func (s *Service) Notify(ctx context.Context, gateID string, occasion store.Occasion) error {
	destinations, err := s.queue(ctx, gateID, occasion)
	if err != nil {
		return err
	}
	var sending errgroup.Group
	sending.SetLimit(sendersAtOnce)
	for _, id := range destinations {
		sending.Go(func() error {
			if ctx.Err() != nil {
				return nil // The notice is queued, and another replica's Run will send it.
			}
			_, err := s.takeTurn(ctx, id)
			return err
		})
	}
	return sending.Wait()
}

func (s *Service) queue(ctx context.Context, gateID string, occasion store.Occasion) (destinations []string, err error) {
	if occasion == store.OccasionEnded {
		return s.store.QueueEnded(ctx, gateID)
	}
	gates, err := s.currentGates(ctx, gateID)
	if gates[gateID] == nil {
		return nil, err
	}
	return s.queueRoutes(ctx, gates[gateID], occasion)
}

func (s *Service) queueRoutes(ctx context.Context, g *notice.Gate, occasion store.Occasion) (destinations []string, err error) {
	var recipients []string
	for id, r := range s.routes(g, occasion) {
		destinations, recipients = append(destinations, id), append(recipients, r.recipient)
	}
	if destinations == nil {
		return nil, nil
	}
	return destinations, s.store.QueueNotices(ctx, g.Workspace, g.ID, occasion, destinations, recipients)
}

// currentGates reads gates under the policy of this moment, which another replica may just have changed.
func (s *Service) currentGates(ctx context.Context, gateIDs ...string) (map[string]*notice.Gate, error) {
	if err := s.policy.Refresh(ctx); err != nil {
		return nil, err
	}
	return s.gates.Notices(ctx, gateIDs...)
}

// Run sends the notices that had to wait or have failed, until ctx ends. A slow destination holds up no other.
func (s *Service) Run(ctx context.Context) {
	var late sync.WaitGroup
	defer late.Wait()
	late.Go(func() { s.announceLate(ctx) })
	var sending errgroup.Group
	sending.SetLimit(sendersAtOnce)
	var busy sync.Map
	ticker := time.NewTicker(pollEvery)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			_ = sending.Wait() // serve logs its own errors.
			return
		case <-ticker.C:
		}
		due, _ := s.store.DueDestinations(ctx, maxBatch) // The gate's sweep reports a database that is down.
		for _, id := range due {
			if _, taken := busy.LoadOrStore(id, true); !taken {
				sending.Go(func() error {
					defer busy.Delete(id)
					s.serve(ctx, id)
					return nil
				})
			}
		}
	}
}

// serve takes turns at a destination for as long as it has notices due and needs no pause.
func (s *Service) serve(ctx context.Context, destination string) {
	for again := true; again && ctx.Err() == nil; {
		var err error
		if again, err = s.takeTurn(ctx, destination); err != nil {
			slog.Warn("notices could not be read or recorded; they stay queued", "error", err)
		}
	}
}
