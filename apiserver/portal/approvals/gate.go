package approvals

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/apiserver/portal/schemaform"
	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

const (
	summaryArguments  = 4
	summaryCharacters = 48
)

// shown is a gate with the words that pages use for it.
type shown struct {
	*gate.View

	// tool is empty for a workflow's question, and when the tool is gone.
	tool *source.Tool
}

func (p *Pages) show(workspace string, view *gate.View) shown {
	if w := p.Snapshots.Workspace(workspace); w != nil && w.Sources[view.Source] != nil {
		for _, tool := range w.Sources[view.Source].Tools {
			if tool.Def.Name == view.RealTool {
				return shown{view, tool.Def}
			}
		}
	}
	return shown{view, &source.Tool{}}
}

func (g shown) name() string  { return cmp.Or(g.RealTool, g.Tool) }
func (g shown) pending() bool { return g.Status == store.GatePending }

// open reports whether the page offers buttons.
func (g shown) open() bool { return g.CanDecide && !g.Voted }

// plain reports whether a yes or a no is all that the gate needs, as deciding in bulk requires.
func (g shown) plain() bool { return g.open() && g.Kind == store.GateApproval }

func (g shown) offersThread() bool { return slices.Contains(g.Scopes, policy.ScopeThread) }

// version changes whenever what a page says of the gate does.
func (g shown) version() string {
	return fmt.Sprint(g.ID, " ", g.Status, " ", g.Revision, len(g.Votes), g.Approvals, g.CanDecide, g.Escalated, g.CallStatus, g.NextGateID)
}

func (g shown) preview() policy.Shown {
	return policy.Shown{JSON: g.Preview, Hidden: g.Hidden, Cut: g.Cut, Invisible: g.Invisible}
}

// why says what held the call.
func (g shown) why() string {
	if g.Reason == string(policy.ReasonRuleHold) && g.Rule != "" {
		return "Held by " + g.Rule + "."
	}
	return g.Message
}

// summary returns the first arguments, short enough for a line of a list, and how many more there are.
func summary(preview jsontext.Value) (pairs [][2]string, more int) {
	members := schemaform.Members(preview)
	for _, member := range members[:min(len(members), summaryArguments)] {
		pairs = append(pairs, [2]string{shorten(member.Key), shorten(schemaform.Text(member.Value))})
	}
	return pairs, len(members) - len(pairs)
}

func shorten(text string) string {
	characters := []rune(strings.Join(strings.Fields(text), " "))
	if len(characters) <= summaryCharacters {
		return string(characters)
	}
	return string(characters[:summaryCharacters]) + "…"
}

// ending words how a gate ended.
func (g shown) ending() (tone ui.Tone, title string) {
	switch {
	case g.Status == store.GateExpired:
		return ui.Neutral, "Lapsed: nobody answered in time"
	case g.Status == store.GateCancelled:
		return ui.Neutral, "Withdrawn before anybody answered"
	case g.Status == store.GateDenied:
		return ui.Danger, "Denied by " + g.DecidedBy
	case g.Kind == store.GateForm:
		return g.fateTone(), "Answered by " + g.DecidedBy
	case g.Kind == store.GateAuth:
		return g.fateTone(), "Connected by " + g.DecidedBy
	}
	return g.fateTone(), "Approved by " + g.DecidedBy
}

// fateTone keeps a yes from looking like a success when the call then came to nothing.
func (g shown) fateTone() ui.Tone {
	switch {
	case g.Source == "" || !g.CallStatus.Final() || g.CallStatus == store.CallSucceeded:
		return ui.Good
	case g.CallStatus == store.CallFailed:
		return ui.Danger
	}
	return ui.Warning
}

// fate words what became of the call of a gate that has ended.
func (g shown) fate() string {
	switch {
	case g.Source == "":
		return ""
	case g.CallStatus == store.CallPending && g.NextGateID != "":
		return "The call now waits at another gate."
	case g.CallStatus == store.CallPending && g.Status == store.GateApproved:
		return "The call is about to run."
	case g.CallStatus == store.CallRunning:
		return "The call is running."
	case g.CallStatus == store.CallSucceeded:
		return "The call ran. Its result goes to the agent only."
	case g.CallStatus == store.CallFailed:
		return "The call ran, and the tool reported an error."
	case g.CallStatus == store.CallUnknown:
		return "The call was sent, but whether it ran is unknown. It will not be sent again."
	case g.CallStatus == store.CallNotRun:
		return "The call did not run: " + strings.ToLower(ui.Words(g.CallReason)) + "."
	}
	return "The call did not run."
}
