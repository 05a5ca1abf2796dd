// Package doctor looks over a running replica, and says what is wrong and what to do about it.
package doctor

import (
	"context"
	"fmt"
	"maps"
	"net/netip"
	"net/url"
	"slices"
	"time"

	"github.com/holdpoint/holdpoint/internal/catalog"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/version"
)

const (
	checkTimeout = 5 * time.Second
	maxSkew      = 5 * time.Second
)

// Status is how a check came out.
type Status string

// The statuses. Only Failed means that something does not work now.
const (
	OK      Status = "ok"
	Warning Status = "warning"
	Failed  Status = "failed"
)

// Check is one thing that was looked at.
type Check struct {
	Name   string `json:"name"`
	Status Status `json:"status" enum:"ok,warning,failed"`
	Detail string `json:"detail"`
}

// Doctor is what the checks look at.
type Doctor struct {
	Store     *store.Store
	Policy    *snapshot.Cache
	Journal   *journal.Writer
	Catalog   *catalog.Catalog
	Manage    *manage.Service
	PublicURL string

	// Workers returns how many workers Temporal sees on the task queue.
	Workers func(context.Context) (int, error)
}

type checks []Check

func (c *checks) add(name string, status Status, format string, args ...any) {
	*c = append(*c, Check{name, status, fmt.Sprintf(format, args...)})
}

// Examine checks the replica, and the admin's workspace.
func (d *Doctor) Examine(ctx context.Context, admin *identity.Person) []Check {
	var found checks
	found.add("holdpoint", OK, "Version %s.", version.Name)
	for _, check := range []func(context.Context, *identity.Person, *checks){d.database, d.temporal, d.journal, d.address, d.workspace} {
		ctx, cancel := context.WithTimeout(ctx, checkTimeout)
		check(ctx, admin, &found)
		cancel()
	}
	return found
}

func (d *Doctor) database(ctx context.Context, _ *identity.Person, found *checks) {
	health, err := d.Store.Health(ctx)
	switch {
	case err != nil:
		found.add("postgresql", Failed, "It does not answer. Holdpoint's log has the cause.")
	case !health.Durable:
		found.add("postgresql", Warning, "fsync or synchronous_commit is off, so a crash can lose a claim and let a call run twice. Turn both on.")
	case time.Since(health.Now).Abs() > maxSkew:
		found.add("postgresql", Warning, "Its clock is %s from this replica's, which shifts deadlines. Synchronise them.", time.Since(health.Now).Abs().Round(time.Second))
	default:
		found.add("postgresql", OK, "Version %s, with durable commits.", health.Version)
	}
}

func (d *Doctor) temporal(ctx context.Context, _ *identity.Person, found *checks) {
	switch workers, err := d.Workers(ctx); {
	case err != nil:
		found.add("temporal", Failed, "Approved calls and notes wait. Check --temporal-address, --temporal-namespace and the credentials: %.300v", err)
	case workers == 0:
		found.add("temporal", Failed, "No worker polls the task queue yet, so approved calls wait.")
	default:
		found.add("temporal", OK, "Workers polling: %d.", workers)
	}
}

func (d *Doctor) journal(_ context.Context, _ *identity.Person, found *checks) {
	if failing := d.Journal.FailingFor(); failing > 0 {
		found.add("journal", Failed, "It has not been writable for %s. Events are being spooled to disk.", failing.Round(time.Second))
	} else {
		found.add("journal", OK, "It is being written.")
	}
}

func (d *Doctor) address(_ context.Context, _ *identity.Person, found *checks) {
	u, err := url.Parse(d.PublicURL)
	if err != nil {
		found.add("public url", Failed, "It is not an address. Set --public-url.")
		return
	}
	switch ip, _ := netip.ParseAddr(u.Hostname()); {
	case ip.IsLoopback() || u.Hostname() == "localhost":
		found.add("public url", Warning, "Links start with %s, which opens on this machine only. Set --public-url for approvers elsewhere.", d.PublicURL)
	case u.Scheme != "https":
		found.add("public url", Warning, "%s is not https, so keys and sessions travel in the clear.", d.PublicURL)
	default:
		found.add("public url", OK, "%s", d.PublicURL)
	}
}

func (d *Doctor) workspace(ctx context.Context, admin *identity.Person, found *checks) {
	w := d.Policy.Workspace(admin.Workspace)
	if w == nil {
		return
	}
	if w.Policy.Frozen {
		found.add("workspace", Warning, "It is frozen, so nothing runs. `holdpoint unfreeze` lifts that.")
	}
	if w.Policy.EnforcementOff {
		found.add("workspace", Warning, "Enforcement is off, so autonomy levels hold nothing.")
	}
	if unknown, _ := d.Store.Calls(ctx, w.Name, store.CallFilter{Status: store.CallUnknown}, "", 1); len(unknown) > 0 {
		found.add("unknown calls", Warning, "Some calls may or may not have run. See `holdpoint unknown list`.")
	}
	for _, name := range slices.Sorted(maps.Keys(w.Sources)) {
		d.source(ctx, admin, name, found)
		d.lint(ctx, admin, config.KindSource.Ref(name), found)
	}
	for _, name := range slices.Sorted(maps.Keys(w.Servers)) {
		d.lint(ctx, admin, config.KindServer.Ref(name), found)
	}
}

func (d *Doctor) source(ctx context.Context, admin *identity.Person, name string, found *checks) {
	status, err := d.Catalog.Status(ctx, admin, name)
	switch label := "source " + name; {
	case err != nil:
		found.add(label, Warning, "Its health could not be read.")
	case status.Health.Error != "":
		found.add(label, Failed, "%s", status.Health.Error)
	case status.Health.Changes > 0 || status.Health.Flagged > 0:
		found.add(label, Warning, "Changed tools to accept: %d. Tools that cannot be served: %d. See its page.", status.Health.Changes, status.Health.Flagged)
	default:
		found.add(label, OK, "Tools served: %d.", status.Health.Tools)
	}
}

func (d *Doctor) lint(ctx context.Context, admin *identity.Person, ref config.Ref, found *checks) {
	warnings, _ := d.Manage.Warnings(ctx, admin, ref)
	for _, warning := range warnings {
		found.add(ref.String(), Warning, "%s", warning.Message)
	}
}
