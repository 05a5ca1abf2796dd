package activity

import (
	"context"
	"slices"
	"time"

	"github.com/gin-gonic/gin"

	"github.com/holdpoint/holdpoint/apiserver/auth"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/store"
)

const (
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

	// waited counts the gates that people ended by how long they had waited, shortest first.
	waited          []*store.Answers
	decided, lapsed int
	rules           []*ruleTally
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
	requester := person.Email
	if ch.isAdmin {
		requester = ""
	}
	p.Journal.Flush()
	answers, err := p.Store.Answers(ctx, person.Workspace, requester, ch.edges[0])
	if err != nil {
		return nil, err
	}
	ch.tally(answers)
	ch.volumes, err = p.Store.Volumes(ctx, person.Workspace, requester, ch.edges[0], over.step, over.steps)
	for _, v := range ch.volumes {
		ch.total = store.Volume{Allowed: ch.total.Allowed + v.Allowed, Held: ch.total.Held + v.Held, Denied: ch.total.Denied + v.Denied}
	}
	return ch, err
}

func (ch *charts) tally(answers []*store.Answers) {
	for _, a := range answers {
		if a.Rule != "" {
			ch.rules = append(ch.rules, &ruleTally{a.Rule, a.Approved, a.Denied, a.Lapsed})
			continue
		}
		ch.waited = append(ch.waited, a)
		ch.decided, ch.lapsed = ch.decided+a.Decided(), ch.lapsed+a.Lapsed
	}
	slices.SortStableFunc(ch.rules, func(a, b *ruleTally) int { return b.holds() - a.holds() })
	ch.rules = ch.rules[:min(len(ch.rules), rulesShown)]
}

// waitCounts returns how many gates fall under each of the waits.
func (ch *charts) waitCounts() []int {
	counts, bar := make([]int, len(waits)), 0
	for _, a := range ch.waited {
		for a.Wait() >= waits[bar].below {
			bar++
		}
		counts[bar] += a.Decided()
	}
	return counts
}

// percentile words a wait by nearest rank. At least one gate must have been decided.
func (ch *charts) percentile(p int) string {
	var wait time.Duration
	for i, rank := 0, (ch.decided*p+99)/100; rank > 0; i++ {
		wait, rank = ch.waited[i].Wait(), rank-ch.waited[i].Decided()
	}
	if wait < time.Second {
		return "under a second"
	}
	return ui.Span(wait)
}
