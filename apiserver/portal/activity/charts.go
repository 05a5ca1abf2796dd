package activity

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
)

const (
	// maxAnswers is how many of a period's latest answers the charts of gates are drawn from.
	maxAnswers = 10000
	rulesShown = 10

	// A rule is nearly always approved when at least this many of its holds ended, and this share in approval.
	routineHolds   = 10
	routinePercent = 95
)

// period is a stretch of time up to now, in steps.
type period struct {
	name, label string
	steps       int
	step        time.Duration
	layout      string
}

var periods = []period{
	{"day", "24 hours", 24, time.Hour, "15:04"},
	{"", "7 days", 7, 24 * time.Hour, "Mon 2"},
	{"month", "30 days", 30, 24 * time.Hour, "2 Jan"},
}

func (p period) edges(now time.Time) []time.Time {
	edges := make([]time.Time, p.steps+1)
	for i := range edges {
		edges[i] = now.UTC().Truncate(p.step).Add(time.Duration(i+1-p.steps) * p.step)
	}
	return edges
}

// waits are the bars of the time to decide, each with the wait that it stays below.
var waits = []struct {
	label string
	below time.Duration
}{
	{"Under 10 s", 10 * time.Second}, {"10 s to 1 min", time.Minute}, {"1 to 10 min", 10 * time.Minute},
	{"10 min to 1 h", time.Hour}, {"1 to 8 h", 8 * time.Hour}, {"Over 8 h", 1<<63 - 1},
}

// ruleTally counts how one rule's holds ended.
type ruleTally struct {
	rule                     string
	approved, denied, lapsed int
}

func (r *ruleTally) holds() int   { return r.approved + r.denied + r.lapsed }
func (r *ruleTally) percent() int { return 100 * r.approved / r.holds() }
func (r *ruleTally) routine() bool {
	return r.holds() >= routineHolds && r.percent() >= routinePercent
}

// charts is the page of charts.
type charts struct {
	isAdmin bool
	period  period
	edges   []time.Time
	volumes []*store.Volume
	total   store.Volume

	// decided holds how long each gate that a person ended had waited, shortest first.
	decided []time.Duration
	lapsed  int
	rules   []*ruleTally
	sampled bool
}

func (p *Pages) charts(c *gin.Context) {
	chosen := slices.IndexFunc(periods, func(p period) bool { return p.name == c.Query("period") })
	ch, err := p.measure(c.Request.Context(), auth.PersonOf(c), periods[max(chosen, 0)])
	if err != nil {
		p.site().Error(c, err)
		return
	}
	p.site().Render(c, page("Charts"), ch.page())
}

func (p *Pages) measure(ctx context.Context, person *identity.Person, over period) (*charts, error) {
	ch := &charts{isAdmin: person.Role.IsAdmin(), period: over, edges: over.edges(time.Now())}
	answers, err := p.Journal.Read(ctx, person, store.JournalFilter{Kind: journal.KindResolution, Since: ch.edges[0]}, "", maxAnswers)
	if err != nil {
		return nil, err
	}
	ch.tally(answers)
	requester := person.Email
	if ch.isAdmin {
		requester = ""
	}
	ch.volumes, err = p.Store.Volumes(ctx, person.Workspace, requester, ch.edges[0], over.step, over.steps)
	for _, v := range ch.volumes {
		ch.total = store.Volume{Allowed: ch.total.Allowed + v.Allowed, Held: ch.total.Held + v.Held, Denied: ch.total.Denied + v.Denied}
	}
	return ch, err
}

func (ch *charts) tally(answers []journal.Entry) {
	rules := map[string]*ruleTally{}
	for _, entry := range answers {
		e := event{entry.Event}
		if !e.endsGate() || e.Outcome == string(store.GateCancelled) {
			continue
		}
		if rules[e.Rule] == nil {
			rules[e.Rule] = &ruleTally{rule: e.Rule}
		}
		switch {
		case e.lapsed():
			rules[e.Rule].lapsed++
			ch.lapsed++
			continue
		case e.Outcome == string(store.GateApproved):
			rules[e.Rule].approved++
		default:
			rules[e.Rule].denied++
		}
		ch.decided = append(ch.decided, e.at().Sub(id.Time(e.ApprovalId)))
	}
	// A gate that waited for a credential or for a tool's own form has no rule.
	delete(rules, "")
	slices.Sort(ch.decided)
	ch.rules = slices.SortedFunc(maps.Values(rules), func(a, b *ruleTally) int { return cmp.Or(b.holds()-a.holds(), cmp.Compare(a.rule, b.rule)) })
	ch.rules, ch.sampled = ch.rules[:min(len(ch.rules), rulesShown)], len(answers) == maxAnswers
}

// waitCounts returns how many gates fall under each of the waits.
func (ch *charts) waitCounts() []int {
	counts, counted := make([]int, len(waits)), 0
	for i, wait := range waits {
		below, _ := slices.BinarySearch(ch.decided, wait.below)
		counts[i], counted = below-counted, below
	}
	return counts
}

// percentile words a wait by nearest rank. At least one gate must have been decided.
func (ch *charts) percentile(p int) string {
	wait := ch.decided[(len(ch.decided)*p+99)/100-1]
	if wait < time.Second {
		return "under a second"
	}
	return ui.Span(wait)
}
