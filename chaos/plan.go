package main

import (
	"fmt"
	"math/rand/v2"

	"github.com/holdpoint/holdpoint/chaos/check"
)

// story is what happens to a call.
type story struct {
	tool    string
	verdict check.Verdict
	// acts are done at the same moment.
	acts []check.Act
	// edited has the approver change the amount, and late has them answer at about the deadline.
	edited, late bool
}

var (
	approve = []check.Act{check.Approve}

	stories = []weighted[story]{
		{15, story{tool: allowedTool, verdict: check.Allow}},
		{3, story{tool: forbiddenTool, verdict: check.Deny}},
		{32, story{tool: heldTool, verdict: check.Hold, acts: approve}},
		{10, story{tool: heldTool, verdict: check.Hold, acts: approve, edited: true}},
		{10, story{tool: heldTool, verdict: check.Hold, acts: []check.Act{check.Reject}}},
		{8, story{tool: heldTool, verdict: check.Hold, acts: []check.Act{check.Withdraw}}},
		{4, story{tool: heldTool, verdict: check.Hold, acts: []check.Act{check.Approve, check.Approve}}},
		{4, story{tool: heldTool, verdict: check.Hold, acts: []check.Act{check.Approve, check.Reject}}},
		{4, story{tool: heldTool, verdict: check.Hold, acts: []check.Act{check.Approve, check.Withdraw}}},
		{6, story{tool: lapsingTool, verdict: check.Hold}},
		{4, story{tool: lapsingTool, verdict: check.Hold, acts: approve, late: true}},
	}

	usualTroubles = []weighted[trouble]{{73, none}, {20, dawdles}, {1, hangs}, {3, drops}, {3, fails}}
)

// editedAmount, like every amount, has more digits than a float keeps.
const editedAmount = "9007199254740993.25"

// plan is one errand, fixed by the seed and its number.
type plan struct {
	story
	ticket  string
	key     int
	trouble trouble

	overMCP, keyed bool
	// repeated sends the request twice at once and, if it is keyed, again after the call has ended.
	repeated bool
}

func newPlan(seed uint64, n int, troubles []weighted[trouble]) plan {
	r := seeded(seed, uint64(n)) //nolint:gosec // It counts up from zero.
	p := plan{
		story: pick(r, stories), ticket: fmt.Sprintf("ticket-%d", n), key: r.IntN(keyCount), trouble: pick(r, troubles),
		overMCP: r.IntN(3) == 0, keyed: r.IntN(2) == 0,
	}
	// Without a key, only a call that is sure to be still waiting can be asked for again.
	p.repeated = (p.keyed || p.tool == heldTool) && r.IntN(5) == 0
	return p
}

func (p *plan) arguments(marker, amount string) string {
	return fmt.Sprintf(`{"ticket":%q,"amount":%s,"memo":%q,"trouble":%q}`, p.ticket, amount, marker, p.trouble)
}

func seeded(seed, stream uint64) *rand.Rand {
	return rand.New(rand.NewPCG(seed, stream)) //nolint:gosec // A run must be repeatable.
}

type weighted[T any] struct {
	weight int
	value  T
}

func pick[T any](r *rand.Rand, choices []weighted[T]) T {
	var (
		total  int
		chosen T
	)
	for _, choice := range choices {
		if total += choice.weight; r.IntN(total) < choice.weight {
			chosen = choice.value
		}
	}
	return chosen
}
