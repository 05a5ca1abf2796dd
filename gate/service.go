// Package gate is the one door. Every call to a tool is admitted, recorded, held, decided and sent here,
// and nothing else in Holdpoint calls a source's tools.
//
// PostgreSQL is the authority for everything that is stored. A call and its gates change only while the call's
// row is locked, in one transaction with the journal event that reports the change.
package gate

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"go.opentelemetry.io/otel/trace"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/netguard"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
)

// Timing is how long the gate waits for things. Tests shorten it; its zero fields are the defaults.
type Timing struct {
	// Lease is how long a sent call may go without a sign of life before it is unknown.
	Lease time.Duration

	// ActGrace is how long act calls go on while the journal cannot be written.
	ActGrace time.Duration

	// PolicyTrust is how long a replica acts on policy that it cannot confirm.
	PolicyTrust time.Duration
}

const (
	defaultLease       = 15 * time.Second
	defaultActGrace    = 30 * time.Second
	defaultPolicyTrust = 5 * time.Minute

	// claimWithin is how long an approval stays good.
	claimWithin = time.Hour

	// storeTimeout bounds each step in PostgreSQL, so that a database that hangs denies rather than stalls.
	storeTimeout = 10 * time.Second
)

// Options is what a Service is made of.
type Options struct {
	Store   *store.Store
	Policy  *snapshot.Cache
	Journal *journal.Writer
	Chain   *journal.Chain

	// Credentials serves sources that need each user's own.
	Credentials Credentials

	// Senders says what the deployment can notify with.
	Senders config.Senders

	// PublicURL is where people reach the portal.
	PublicURL string
	Timing    Timing
	Limits    Limits

	// Tracer may be nil.
	Tracer trace.Tracer
}

// Service is the door of one replica.
type Service struct {
	store       *store.Store
	policy      *snapshot.Cache
	journal     *journal.Writer
	credentials Credentials
	senders     config.Senders
	publicURL   string
	timing      Timing
	chain       *journal.Chain
	limiter     limiter
	metrics     metrics
	tracer      trace.Tracer

	// webhooks has the guarded client under false, and the one that may reach private addresses under true.
	webhooks map[bool]*netguard.Client
	watchers *watchers
	posted   chan Post

	// background outlives requests and activities, because a claimed call must not be cut short with them.
	background context.Context //nolint:containedctx // It is the lifetime of the service.
	abandon    context.CancelFunc
	sending    sync.WaitGroup
}

// New returns a service. Run must be running for waits, expiry and leases to work.
func New(o Options) *Service {
	background, abandon := context.WithCancel(context.Background())
	return &Service{
		store: o.Store, policy: o.Policy, journal: o.Journal, credentials: o.Credentials, senders: o.Senders,
		publicURL: strings.TrimRight(o.PublicURL, "/"), timing: o.Timing.withDefaults(),
		chain: o.Chain, limiter: limiter{Limits: o.Limits}, metrics: newMetrics(), tracer: o.Tracer,
		webhooks: map[bool]*netguard.Client{
			false: netguard.New(netguard.Options{}), true: netguard.New(netguard.Options{AllowPrivate: true}),
		},
		watchers: newWatchers(), posted: make(chan Post, postedBacklog),
		background: background, abandon: abandon,
	}
}

func (t Timing) withDefaults() Timing {
	return Timing{
		Lease: cmp.Or(t.Lease, defaultLease), ActGrace: cmp.Or(t.ActGrace, defaultActGrace),
		PolicyTrust: cmp.Or(t.PolicyTrust, defaultPolicyTrust),
	}
}

// Run hears other replicas and ends what is overdue, until ctx ends.
func (s *Service) Run(ctx context.Context) {
	var loops sync.WaitGroup
	loops.Go(func() { s.listen(ctx) })
	loops.Go(func() { s.sweep(ctx) })
	loops.Wait()
}

// Drain waits for claimed calls to end, or to be cut off. Call it once the doors and the workers have stopped.
func (s *Service) Drain() {
	defer s.abandon()
	s.sending.Wait()
}

// CutOff ends the claimed calls that are still running, as unknown. Any other call ends with its request's context.
// It returns how many calls of both kinds were in flight.
func (s *Service) CutOff() (calls int64) {
	defer s.abandon()
	return s.limiter.inFlight()
}

// AtCutOff has CutOff call cancel, for a door whose calls outlive their requests. Call stop once the call has ended.
func (s *Service) AtCutOff(cancel func()) (stop func() bool) {
	return context.AfterFunc(s.background, cancel)
}

// ApprovalURL returns the address of a gate's card.
func (s *Service) ApprovalURL(gateID string) string { return s.publicURL + "/approvals/" + gateID }
