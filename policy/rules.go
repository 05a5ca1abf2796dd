package policy

import (
	"errors"
	"slices"
)

// visit is one rule as it met one call.
type visit struct {
	*rule

	on Place

	// version is that of the arguments which the condition saw, and matched is what it said.
	version int
	matched bool

	// belowHold says that the call was held before the rule's end, so that only its rewrites were applied.
	belowHold bool
}

// assignment is a value that a source's rule has forced.
type assignment struct {
	path  path
	value *node
}

// applyRules takes step 6. A hold does not end it, because the approver must see the rewrites below the hold.
func (r *run) applyRules() bool {
	if !r.applyList(OnSource, r.call.Source.Rules) {
		return false
	}
	afterSource := r.version
	if !r.applyList(OnServer, r.call.Server.Rules) || (r.version > afterSource && !r.catchUp()) || !r.checkAgain() {
		return false
	}
	if r.Pause == nil {
		r.note(stepRules, "No rule refuses or holds the call.")
	}
	return true
}

func (r *run) applyList(on Place, list *Rules) bool {
	candidates := list.forTool(r.call)
	r.seen = slices.Grow(r.seen, len(candidates))
	for _, candidate := range candidates {
		if !candidate.Match.coversAgent(r.call.Agent) || (r.Pause != nil && !candidate.rewrites) {
			continue
		}
		v := visit{rule: candidate, on: on}
		if !r.match(&v) {
			return false
		}
		for i := 0; v.matched && i < len(v.actions); i++ {
			switch a := &v.actions[i]; {
			case a.rewrites() && !r.rewrite(&v, a):
				return false
			case !a.rewrites() && r.Pause == nil && !r.judge(&v, a):
				return false
			}
		}
		v.belowHold = r.Pause != nil
		r.seen = append(r.seen, v)
	}
	return true
}

// catchUp applies the source's rewrites whose conditions the server's rewrites have made true.
func (r *run) catchUp() bool {
	for i := 0; i < len(r.seen); i++ {
		v := &r.seen[i]
		if v.on != OnSource || v.matched || !v.rewrites {
			continue
		}
		again := *v
		if !r.match(&again) {
			return false
		}
		if !again.matched {
			continue
		}
		for j := range v.actions {
			if a := &v.actions[j]; a.rewrites() && !r.rewrite(v, a) {
				return false
			}
		}
		v.matched, i = true, -1 // These rewrites may wake an earlier rule. Each rule wakes at most once.
	}
	return true
}

// checkAgain shows the final arguments to every rule that judged earlier ones.
func (r *run) checkAgain() bool {
	for _, v := range r.seen {
		if v.version == r.version || !v.judges || v.belowHold {
			continue
		}
		r.noteRule(&v, "is checked again, on the final arguments.")
		if !r.match(&v) {
			return false
		}
		for i := 0; v.matched && i < len(v.actions); i++ {
			a := &v.actions[i]
			if !a.rewrites() && (r.Pause == nil || a.refusesOutright()) && !r.judge(&v, a) {
				return false
			}
		}
	}
	return true
}

// match evaluates the rule's condition on the arguments as they stand.
func (r *run) match(v *visit) bool {
	v.version, v.matched = r.version, true
	if v.when != nil {
		var err error
		if v.matched, err = r.holds(v.when); err != nil {
			return r.broken(v, "Its condition cannot be evaluated", err)
		}
	}
	switch {
	case !v.matched:
		r.noteRule(v, "does not apply: its condition is false.")
	case r.facts.Trace:
		r.noteRule(v, "applies: "+v.Sentence())
	}
	return true
}

func (r *run) rewrite(v *visit, a *action) bool {
	for i, p := range a.paths {
		if v.on == OnServer && r.isPinned(p) {
			r.noteRule(v, "leaves alone a value that the source has set.")
			continue
		}
		if !r.write(v, p, &a.values[i], a.verb == verbSet) {
			return false
		}
		if v.on == OnSource && a.verb == verbSet {
			r.pinned = append(r.pinned, assignment{p, &a.values[i]})
		}
		if v.on == OnServer && !r.restore(v, p) {
			return false
		}
	}
	return true
}

func (r *run) isPinned(p path) bool {
	for _, pin := range r.pinned {
		if pin.path.covers(p) {
			return true
		}
	}
	return false
}

// restore puts back the source's values that a server's wider write may have replaced.
func (r *run) restore(v *visit, written path) bool {
	for _, pin := range r.pinned {
		if pin.path.overlaps(written) && !r.write(v, pin.path, pin.value, true) {
			return false
		}
	}
	return true
}

func (r *run) write(v *visit, p path, value *node, force bool) bool {
	changed, err := r.root.write(p, value, force)
	if err != nil {
		return r.broken(v, "It cannot set "+p.String(), err)
	}
	if changed {
		r.version++
		r.args = nil
	}
	return true
}

// broken denies a call on which a rule cannot do its work.
func (r *run) broken(v *visit, what string, cause error) bool {
	reason := ReasonRuleError
	if errors.Is(cause, errTwin) {
		reason = ReasonInvalidArguments
	}
	return r.deny(stepRules, reason, r.origin(v), "The "+r.origin(v).String()+" refuses this call. "+what+": "+cause.Error()+".")
}

func (r *run) origin(v *visit) Origin {
	if v.on == OnSource {
		return Origin{On: OnSource, Name: r.call.Source.Name, Rule: v.Name}
	}
	return Origin{On: OnServer, Name: r.call.Server.Name, Rule: v.Name}
}

func (r *run) noteRule(v *visit, text string) {
	if r.facts.Trace {
		r.note(stepRules, "The ", r.origin(v).String(), " ", text)
	}
}
