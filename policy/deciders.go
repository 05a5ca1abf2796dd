package policy

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// How long things last when nothing else is said.
const (
	AutonomyExpires = 10 * time.Minute
	AuthExpires     = 10 * time.Minute
	FormExpires     = 15 * time.Minute
	HoldExpires     = 24 * time.Hour
	WindowLasts     = 8 * time.Hour
)

const groupPrefix = "group:"

// Resolved returns the hold with its defaults filled in: one approval, from the portal, within 24 hours.
func (h Hold) Resolved() Hold {
	h.Quorum = max(h.Quorum, 1)
	h.Expires = cmp.Or(h.Expires, Duration(HoldExpires))
	if len(h.DecideFrom) == 0 {
		h.DecideFrom = []Channel{ChannelPortal}
	}
	return h
}

// Gate is what settles who may decide a waiting gate. Owner and Requester are email addresses.
type Gate struct {
	Cause     Cause
	Hold      Hold
	Owner     string
	Requester string

	// Escalated says that the hold's escalate.after has passed.
	Escalated bool
}

// Refusal says why a person may not decide a gate.
type Refusal struct {
	// Code is not_approver, someone_else or wrong_channel.
	Code    string
	Message string
}

// The refusals of [MayDecide].
var (
	NotApprover  = &Refusal{"not_approver", "You are not one of the people who decide this."}
	SomeoneElse  = &Refusal{"someone_else", "This call was made for you, so someone else must decide it."}
	WrongChannel = &Refusal{"wrong_channel", "This cannot be decided from here. Decide it in the portal."}
)

// MayDecide returns nil when the person may decide the gate over the channel, and otherwise why not.
// Anyone who may decide at all may do so from the portal.
func MayDecide(workspace *Workspace, gate Gate, person *User, channel Channel) *Refusal {
	requester := person.Is(gate.Requester)
	var eligible, fromAPI, fromSlack bool
	switch gate.Cause {
	case CauseRule:
		eligible = gate.names(person)
		fromAPI = slices.Contains(gate.Hold.DecideFrom, ChannelAPI)
		fromSlack = slices.Contains(gate.Hold.DecideFrom, ChannelSlack)
	case CauseAlwaysAsk, CauseSupervised:
		eligible, fromAPI, fromSlack = requester || person.Role.IsAdmin(), true, workspace.SlackDecides
	case CauseForm, CauseAuth:
		eligible, fromAPI = requester, true
	}
	approval := gate.Cause != CauseForm && gate.Cause != CauseAuth
	switch {
	case !eligible:
		return NotApprover
	case approval && requester && (gate.Hold.SomeoneElse || workspace.SomeoneElse):
		return SomeoneElse
	case channel == ChannelPortal, channel == ChannelAPI && fromAPI, channel == ChannelSlack && fromSlack:
		return nil
	}
	return WrongChannel
}

// names reports whether a rule's hold counts the person among its approvers.
func (g Gate) names(person *User) bool {
	if g.Escalated && g.Hold.Escalate != nil && slices.ContainsFunc(g.Hold.Escalate.Approvers, person.Named) {
		return true
	}
	if len(g.Hold.Approvers) > 0 {
		return slices.ContainsFunc(g.Hold.Approvers, person.Named)
	}
	return person.Role.IsAdmin() || person.Is(g.Owner) || person.Is(g.Requester)
}

// Named reports whether an approver entry, an email address or group:name, covers the user.
func (u *User) Named(approver string) bool {
	if group, ok := strings.CutPrefix(approver, groupPrefix); ok {
		return u.InGroup(group)
	}
	return u.Is(approver)
}
