package policy

import (
	"cmp"
	"slices"
)

const readOnlyMessage = "This agent is read-only, and this tool is above the read tier."

func (c *Call) overReadOnly() bool { return c.Agent.Level == LevelReadOnly && c.Tool.Tier != TierRead }

func (r *run) notReadOnly() bool {
	switch c := r.call; {
	case c.Workspace.EnforcementOff, c.WorkflowStep:
		return r.pass(stepReadOnly, "The agent's level does not apply.")
	case c.overReadOnly():
		return r.deny(stepReadOnly, ReasonReadOnly, c.Agent.origin("level"), readOnlyMessage)
	}
	return r.pass(stepReadOnly, "The agent's level reaches the tool's tier.")
}

// autonomy takes steps 8 to 10 for a call that nothing has refused or held.
func (r *run) autonomy() {
	c := r.call
	step, reason, by := r.byLevel()
	verdict := Allow
	if reason == ReasonAlwaysAsk || reason == ReasonSupervised {
		verdict = Held
	}
	switch {
	case c.overReadOnly() && !c.WorkflowStep: // Step 5 was skipped.
		verdict, reason = Deny, ReasonReadOnly
	case r.facts.Approved || (verdict == Held && r.facts.PassHolds):
		verdict, reason, by = Allow, ReasonApproved, Origin{}
	case verdict == Held && c.unattended():
		verdict, reason = Deny, ReasonNonInteractive
	}
	if c.Workspace.EnforcementOff {
		r.Unenforced = &Outcome{Verdict: verdict, Reason: reason}
		r.note(step, "Enforcement is off. With it on, the answer would be ", string(verdict), " (", string(reason), ").")
		verdict, reason, by = Allow, ReasonEnforcementOff, Origin{On: OnWorkspace, List: "enforcement"}
	}
	switch verdict {
	case Allow:
		r.Verdict, r.Reason, r.By = Allow, reason, by
		r.note(step, "Allowed (", string(reason), ").")
	case Held:
		r.pause(step, reason, by)
	case Deny:
		r.deny(step, reason, by, "This call needs a person's approval, and nobody can be asked here. "+
			"To send such calls to Approvals, set on_pause: hold on the server "+c.Server.Name+".")
	}
}

// byLevel returns what the always-ask list, the level and the standing answers say.
func (r *run) byLevel() (step int, reason Reason, by Origin) {
	c := r.call
	if c.listed(c.Agent.AlwaysAsk) {
		return stepAlwaysAsk, ReasonAlwaysAsk, c.Agent.origin("always_ask")
	}
	r.note(stepAlwaysAsk, "The tool is not on the always-ask list.")
	switch {
	case c.WorkflowStep:
		return stepLevel, ReasonWorkflowStep, Origin{}
	case c.Tool.Tier == TierRead:
		return stepLevel, ReasonReadTier, Origin{}
	case c.Agent.Level == LevelFull:
		return stepLevel, ReasonFullAutonomy, c.Agent.origin("level")
	}
	r.note(stepLevel, "The tool's tier is ", string(c.Tool.Tier), ", and the agent's level is not full.")
	for _, entry := range c.Standing.AutoApprove {
		r.read = r.read || len(entry.Arguments) > 0
		if entry.covers(&r.root) {
			by = c.User.origin("auto_approve")
			by.Entry = entry.ID
			return stepStanding, ReasonAutoApprove, by
		}
	}
	switch {
	case !c.Standing.Answered && c.listed(c.Agent.Seeds):
		return stepStanding, ReasonAutoApprove, c.Agent.origin("auto_approve")
	case c.Standing.Window != "" && c.ThreadID != "":
		by = c.Key.origin("thread_window")
		by.Entry = c.Standing.Window
		return stepStanding, ReasonThreadWindow, by
	}
	return stepStanding, ReasonSupervised, c.Agent.origin("level")
}

// unattended reports whether an autonomy pause has nowhere to go.
func (c *Call) unattended() bool {
	surface := c.Key.Surface
	return c.Server.OnPause != OnPauseHold &&
		(c.Door == DoorMCP || surface == SurfaceSlack || surface == SurfaceTelegram || surface == SurfaceSMS)
}

func (r *run) pause(step int, reason Reason, by Origin) {
	pause := &Pause{Cause: CauseAlwaysAsk, Fingerprint: string(reason), Scopes: []Scope{ScopeOnce}}
	pause.Hold = Hold{
		Quorum:     1,
		Expires:    cmp.Or(r.call.Agent.ApprovalExpires, Duration(AutonomyExpires)),
		DecideFrom: []Channel{ChannelPortal, ChannelAPI},
	}
	if r.call.Workspace.SlackDecides {
		pause.Hold.DecideFrom = append(pause.Hold.DecideFrom, ChannelSlack)
	}
	message := "This agent always asks before it uses this tool."
	if reason == ReasonSupervised {
		pause.Cause, message = CauseSupervised, "This agent is supervised, so a person must approve this call."
		if r.call.ThreadID != "" {
			pause.Scopes = append(pause.Scopes, ScopeThread)
		}
		pause.Scopes = append(pause.Scopes, ScopeAlways)
	}
	r.hold(step, reason, by, message, pause)
}

// covers reports whether the arguments differ from the approved ones only at the free paths.
func (e *AutoApprove) covers(arguments *node) bool {
	if len(e.Arguments) == 0 {
		return true
	}
	approved, err := parseObject(e.Arguments)
	if err != nil {
		return false
	}
	covered := true
	compare(&approved, arguments, nil, func(at path) {
		covered = covered && slices.ContainsFunc(e.Free, func(name string) bool {
			free, err := parsePath(name)
			return err == nil && free.covers(at)
		})
	})
	return covered
}
