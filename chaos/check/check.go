package check

import (
	"bytes"
	"fmt"
	"slices"
)

// Breach is a way of breaking a promise.
type Breach string

// The breaches.
const (
	Lost        Breach = "lost"
	RunTwice    Breach = "run twice"
	Unapproved  Breach = "run without approval"
	Altered     Breach = "run with other arguments"
	LeftOpen    Breach = "left open"
	Misreported Breach = "misreported"
	Unjournaled Breach = "missing from the journal"
	Leaked      Breach = "value leaked"
)

// Breaches lists them all.
var Breaches = []Breach{Lost, RunTwice, Unapproved, Altered, LeftOpen, Misreported, Unjournaled, Leaked}

// Finding is one breach.
type Finding struct {
	Breach Breach
	// Subject is a ticket, or the name of a text.
	Subject string
	Detail  string
}

func (f Finding) String() string { return fmt.Sprintf("%s: %s: %s", f.Subject, f.Breach, f.Detail) }

// dossier is the evidence about one ticket.
type dossier struct {
	*Errand
	runs     []Run
	events   []Event
	calls    []Report
	findings []Finding
}

// Findings returns every breach that the evidence shows.
func (e *Evidence) Findings() (findings []Finding) {
	runs := byTicket(e.Runs, func(r Run) string { return r.Ticket })
	events := byTicket(e.Journal, func(e Event) string { return e.Ticket })
	calls := byTicket(e.Calls, func(r Report) string { return r.Ticket })
	for _, errand := range e.Errands {
		d := dossier{Errand: errand, runs: runs[errand.Ticket], events: events[errand.Ticket], calls: calls[errand.Ticket]}
		delete(runs, errand.Ticket)
		d.checkRuns()
		d.checkReports()
		d.checkCalls()
		findings = append(findings, d.findings...)
	}
	for ticket := range runs {
		findings = append(findings, Finding{Unapproved, ticket, "nobody asked for it"})
	}
	for name, text := range e.Texts {
		if bytes.Contains(text, []byte(e.Marker)) {
			findings = append(findings, Finding{Leaked, name, "it has the marker"})
		}
	}
	return findings
}

func byTicket[T any](items []T, ticket func(T) string) map[string][]T {
	groups := map[string][]T{}
	for _, item := range items {
		groups[ticket(item)] = append(groups[ticket(item)], item)
	}
	return groups
}

func (d *dossier) find(breach Breach, format string, args ...any) {
	d.findings = append(d.findings, Finding{breach, d.Ticket, fmt.Sprintf(format, args...)})
}

// checkRuns holds what the upstream did against what was permitted.
func (d *dossier) checkRuns() {
	if len(d.runs) == 0 {
		return
	}
	if len(d.runs) > 1 {
		d.find(RunTwice, "the upstream ran it %d times", len(d.runs))
	}
	run := d.runs[0]
	if run.Arguments != d.Arguments {
		d.find(Altered, "the upstream got %s, not %s", run.Arguments, d.Arguments)
	}
	approved := slices.ContainsFunc(d.Answers, func(a Answer) bool {
		return a.Act == Approve && (a.Acknowledged || a.Unsure) && !a.At.After(run.At)
	})
	if d.Verdict != Allow && !approved {
		d.find(Unapproved, "the rules say %s, and nobody had approved", d.Verdict)
	}
	if !d.journaled("", "decision", string(Allow)) || d.Verdict == Hold && !d.journaled("", "resolution", string(Approve)) {
		d.find(Unjournaled, "it ran, and no event permits that")
	}
}

// checkReports holds what the agent was told against what the upstream did, and against itself.
func (d *dossier) checkReports() {
	if len(d.Told) == 0 && (d.Stored() || d.Unanswered == 0) {
		d.find(Lost, "the agent never learned of its call")
	}
	for i, told := range d.Told {
		d.checkStatus(told)
		if told.Status == "succeeded" && len(d.runs) == 1 && told.Receipt != d.runs[0].Receipt {
			d.find(Misreported, "the result has receipt %q, not %q", told.Receipt, d.runs[0].Receipt)
		}
		if i == 0 || !d.Stored() || d.Verdict == Deny {
			continue
		}
		switch before := d.Told[i-1]; {
		case told.ID != before.ID:
			d.find(Misreported, "one request made both %s and %s", before.ID, told.ID)
		case told.Status != before.Status && !before.provisional(), told.Open() && !before.Open():
			d.find(Lost, "%s was %s and then %s", told.ID, before.Status, told.Status)
		}
	}
}

func (d *dossier) checkStatus(call Report) {
	ran := call.Status == "succeeded" || call.Status == "failed"
	if !call.Open() && call.Status != "unknown" && ran != (len(d.runs) > 0) {
		d.find(Misreported, "%s is %s (%s), and the upstream ran it %d times", call.ID, call.Status, call.Reason, len(d.runs))
	}
}

// checkCalls holds what Holdpoint keeps against what it acknowledged.
func (d *dossier) checkCalls() {
	// Without a key, a request whose reply was lost may make a call of its own. Nobody approves that one.
	if len(d.calls) > 1 && (d.Keyed || len(d.calls) > 1+d.Unanswered) {
		d.find(Misreported, "it made %d calls", len(d.calls))
	}
	for _, call := range d.calls {
		if call.Open() {
			d.find(LeftOpen, "%s is %s", call.ID, call.Status)
		} else if !d.journaledEnd(call) {
			d.find(Unjournaled, "no event says that %s is %s", call.ID, call.Status)
		}
	}
	if len(d.Told) == 0 || !d.Stored() || d.Verdict == Deny {
		return
	}
	id := d.Told[0].ID
	kept := slices.IndexFunc(d.calls, func(call Report) bool { return call.ID == id })
	if kept < 0 {
		d.find(Lost, "%s was acknowledged and is gone", id)
		return
	}
	d.checkStatus(d.calls[kept])
	if !d.journaled(id, "decision", string(d.Verdict)) {
		d.find(Unjournaled, "no event says %s to %s", d.Verdict, id)
	}
	d.checkAnswers(d.calls[kept])
}

// checkAnswers holds a call's end against the answers that it got.
func (d *dossier) checkAnswers(call Report) {
	tried := map[Act]bool{}
	for _, answer := range d.Answers {
		tried[answer.Act] = tried[answer.Act] || answer.Acknowledged || answer.Unsure
		if !answer.Acknowledged {
			continue
		}
		stands := call.Status == string(answer.Act)
		if answer.Act == Approve {
			stands = d.journaled(call.ID, "resolution", string(Approve)) &&
				call.Status != "denied" && call.Status != "expired" && call.Reason != "approval_unclaimed"
		}
		if !stands {
			d.find(Lost, "%s was %s and is %s (%s)", call.ID, answer.Act, call.Status, call.Reason)
		}
	}
	if act := Act(call.Status); (act == Reject || act == Withdraw) && !tried[act] {
		d.find(Misreported, "%s is %s, which nobody asked for", call.ID, call.Status)
	}
}

// journaled reports whether there is such an event about a call, or about any of the ticket's if id is empty.
func (d *dossier) journaled(id, kind, outcome string) bool {
	return slices.ContainsFunc(d.events, func(e Event) bool {
		return (id == "" || e.CallID == id) && e.Kind == kind && e.Outcome == outcome
	})
}

func (d *dossier) journaledEnd(call Report) bool {
	return slices.ContainsFunc(d.events, func(e Event) bool {
		return e.CallID == call.ID && e.Reason == call.Reason &&
			(e.Outcome == call.Status || e.Outcome == string(Deny) || call.Status == "expired")
	})
}
