package check_test

import (
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/chaos/check"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

func report(status, reason string) check.Report {
	return check.Report{ID: "call_1", Ticket: "t", Status: status, Reason: reason, Receipt: "r"}
}

func event(kind, outcome, reason string) check.Event {
	return check.Event{Ticket: "t", CallID: "call_1", Kind: kind, Outcome: outcome, Reason: reason}
}

// approved is the evidence of one held call that was approved and ran once.
func approved() (*check.Evidence, *check.Errand) {
	errand := &check.Errand{
		Ticket: "t", Verdict: check.Hold, Arguments: `{"amount":1.10}`,
		Told:    []check.Report{report("pending", "rule_hold"), report("succeeded", "approved")},
		Answers: []check.Answer{{Act: check.Approve, At: noon, Acknowledged: true}},
	}
	return &check.Evidence{
		Errands: []*check.Errand{errand},
		Runs:    []check.Run{{Ticket: "t", Arguments: `{"amount":1.10}`, Receipt: "r", At: noon.Add(time.Second)}},
		Calls:   []check.Report{report("succeeded", "approved")},
		Journal: []check.Event{
			event("decision", "hold", "rule_hold"), event("resolution", "approved", ""),
			event("decision", "allow", "approved"), event("outcome", "succeeded", "approved"),
		},
		Marker: "private", Texts: map[string][]byte{"log": []byte("all is well")},
	}, errand
}

// endAs makes every account agree on another end for the call.
func endAs(e *check.Evidence, status, reason string) {
	e.Errands[0].Told[1], e.Calls[0], e.Journal[3] = report(status, reason), report(status, reason), event("outcome", status, reason)
}

func TestFindings(t *testing.T) {
	t.Parallel()
	const clean check.Breach = ""
	for name, c := range map[string]struct {
		change func(*check.Evidence, *check.Errand)
		want   check.Breach
	}{
		"an approved call ran once": {func(*check.Evidence, *check.Errand) {}, clean},
		"unknown, and it ran":       {func(e *check.Evidence, _ *check.Errand) { endAs(e, "unknown", "reply_lost") }, clean},
		"unknown, and it did not":   {func(e *check.Evidence, _ *check.Errand) { endAs(e, "unknown", "reply_lost"); e.Runs = nil }, clean},
		"a late result": {func(_ *check.Evidence, r *check.Errand) {
			r.Told = slices.Insert(r.Told, 1, report("unknown", "lease_expired"))
		}, clean},
		"the approval's reply was lost": {func(_ *check.Evidence, r *check.Errand) {
			r.Answers[0].Acknowledged, r.Answers[0].Unsure = false, true
		}, clean},

		"two runs":             {func(e *check.Evidence, _ *check.Errand) { e.Runs = append(e.Runs, e.Runs[0]) }, check.RunTwice},
		"other digits":         {func(e *check.Evidence, _ *check.Errand) { e.Runs[0].Arguments = `{"amount":1.1}` }, check.Altered},
		"a refused approval":   {func(_ *check.Evidence, r *check.Errand) { r.Answers[0].Acknowledged = false }, check.Unapproved},
		"a run before its yes": {func(e *check.Evidence, _ *check.Errand) { e.Runs[0].At = noon.Add(-time.Second) }, check.Unapproved},
		"a denied call ran":    {func(_ *check.Evidence, r *check.Errand) { r.Verdict, r.Answers = check.Deny, nil }, check.Unapproved},
		"a run for nobody":     {func(e *check.Evidence, _ *check.Errand) { e.Runs = append(e.Runs, check.Run{Ticket: "u"}) }, check.Unapproved},

		"the call is gone": {func(e *check.Evidence, _ *check.Errand) { e.Calls = nil }, check.Lost},
		"never told":       {func(_ *check.Evidence, r *check.Errand) { r.Told = nil }, check.Lost},
		"approved, and expired": {func(e *check.Evidence, _ *check.Errand) {
			endAs(e, "expired", "expired")
			e.Runs = nil
		}, check.Lost},
		"rejected, and succeeded": {func(_ *check.Evidence, r *check.Errand) {
			r.Answers = append(r.Answers, check.Answer{Act: check.Reject, Acknowledged: true})
		}, check.Lost},
		"a result that turned unknown": {func(_ *check.Evidence, r *check.Errand) {
			r.Told = append(r.Told, report("unknown", "lease_expired"))
		}, check.Lost},
		"still running": {func(e *check.Evidence, _ *check.Errand) { endAs(e, "running", "") }, check.LeftOpen},

		"succeeded, with no run":  {func(e *check.Evidence, _ *check.Errand) { e.Runs = nil }, check.Misreported},
		"not run, and it ran":     {func(e *check.Evidence, _ *check.Errand) { endAs(e, "not_run", "source_unavailable") }, check.Misreported},
		"another call's result":   {func(_ *check.Evidence, r *check.Errand) { r.Told[1].Receipt = "s" }, check.Misreported},
		"a repeat got another id": {func(_ *check.Evidence, r *check.Errand) { r.Told[1].ID = "call_2" }, check.Misreported},
		"one key, two calls": {func(e *check.Evidence, r *check.Errand) {
			r.Keyed, r.Unanswered, e.Calls = true, 1, append(e.Calls, e.Calls[0])
		}, check.Misreported},
		"withdrawn by nobody": {func(e *check.Evidence, _ *check.Errand) {
			endAs(e, "cancelled", "cancelled")
			e.Runs = nil
		}, check.Misreported},

		"no hold event":    {func(e *check.Evidence, _ *check.Errand) { e.Journal = e.Journal[1:] }, check.Unjournaled},
		"no allow event":   {func(e *check.Evidence, _ *check.Errand) { e.Journal = slices.Delete(e.Journal, 2, 3) }, check.Unjournaled},
		"no outcome event": {func(e *check.Evidence, _ *check.Errand) { e.Journal = e.Journal[:3] }, check.Unjournaled},
		"a value in a log": {func(e *check.Evidence, _ *check.Errand) { e.Texts["log"] = []byte("memo=private") }, check.Leaked},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			evidence, errand := approved()
			c.change(evidence, errand)
			findings := evidence.Findings()
			require.Equal(t, c.want == clean, len(findings) == 0, "%v", findings)
			for _, finding := range findings {
				require.Equal(t, c.want, finding.Breach, finding.Detail)
			}
		})
	}
}

func TestFlat(t *testing.T) {
	t.Parallel()
	judge := func(count int, at func(i int) int) error {
		samples := make([]float64, count)
		for i := range samples {
			samples[i] = float64(at(i))
		}
		_, _, err := check.Flat(samples)
		return err
	}
	require.NoError(t, judge(120, func(i int) int { return 100 + 30*(i%5) }), "saw teeth")
	require.NoError(t, judge(120, func(i int) int { return 10 * min(i, 25) }), "a warm-up")
	require.ErrorContains(t, judge(120, func(i int) int { return 200 + i }), "grew")
	require.ErrorContains(t, judge(5, func(int) int { return 1 }), "too few")
}
