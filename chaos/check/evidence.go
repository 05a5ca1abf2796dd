// Package check judges a run from what could be seen outside Holdpoint: the upstream's own log, what clients
// were told, and the journal. It imports none of Holdpoint's code, so it cannot share a mistake with it.
package check

import "time"

// Verdict is what the rules must say to an errand.
type Verdict string

// The verdicts, as the journal words them.
const (
	Allow Verdict = "allow"
	Hold  Verdict = "hold"
	Deny  Verdict = "deny"
)

// Errand is one thing that an agent wanted done, however many requests it took.
type Errand struct {
	// Ticket is in the errand's arguments and is its thread id, which ties the three accounts together.
	Ticket  string
	Verdict Verdict
	Keyed   bool

	// Arguments are what the tool must get, after the approver's edit if there is one.
	Arguments string

	// Unanswered counts the requests for the call that got no answer.
	Unanswered int

	// Told is each report of the call, oldest first.
	Told    []Report
	Answers []Answer
}

// Stored reports whether Holdpoint must keep the errand's call.
func (e *Errand) Stored() bool { return e.Keyed || e.Verdict == Hold }

// Report is what Holdpoint said of a call.
type Report struct {
	ID     string `json:"id"`
	Ticket string `json:"thread_id"`
	Status string `json:"status"`
	Reason string `json:"reason"`

	// Receipt is from the result. The upstream makes a new one each time that it runs.
	Receipt string `json:"-"`
}

// Open reports whether the call has yet to end.
func (r Report) Open() bool { return r.Status == "pending" || r.Status == "running" }

// provisional reports whether a late outcome may still replace this one.
func (r Report) provisional() bool { return r.Open() || r.Reason == "lease_expired" }

// Act is something done to a held call, named as the journal names it.
type Act string

// The acts.
const (
	Approve  Act = "approved"
	Reject   Act = "denied"
	Withdraw Act = "cancelled"
)

// Answer is an attempt to end a hold. One that is neither acknowledged nor unsure was refused.
type Answer struct {
	Act Act
	// At is when it was first sent.
	At           time.Time
	Acknowledged bool
	// Unsure says that one of its requests got no reply, and so may have counted.
	Unsure bool
}

// Run is a line of the upstream's log.
type Run struct {
	Ticket    string    `json:"ticket"`
	Arguments string    `json:"arguments"`
	Receipt   string    `json:"receipt"`
	At        time.Time `json:"at"`
}

// Event is a row of the journal.
type Event struct {
	Ticket  string `json:"thread_id"`
	CallID  string `json:"call_id"`
	Kind    string `json:"kind"`
	Outcome string `json:"outcome"`
	Reason  string `json:"reason"`
}

// Evidence is everything known of a run, once its faults have healed.
type Evidence struct {
	Errands []*Errand
	Runs    []Run
	Journal []Event

	// Calls are the calls that Holdpoint lists at the end.
	Calls []Report

	// Marker was planted in every argument and result. Texts, by name, must not have it.
	Marker string
	Texts  map[string][]byte
}
