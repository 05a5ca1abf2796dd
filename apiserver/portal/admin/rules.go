package admin

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/holdpoint/holdpoint/apiserver/portal/bind"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/whatif"
	"github.com/holdpoint/holdpoint/policy"
)

// ruleEditor is the rules of a source or a server while they are edited. The draft travels in the page's form,
// so nothing is in force until it is saved, and any replica can take the next step.
type ruleEditor struct {
	*visit

	item         *manage.Item
	saved, draft []policy.Rule

	// base is the revision that the draft started from.
	base int32

	// text is the JSON view as it was typed, and unreadable says that it is no list of rules.
	asJSON, unreadable bool
	text               string

	pageNumber int

	// focus is the value of the button, or the id of the part, that takes the focus.
	focus string

	// open is the form of one rule, and opened the button that opens it.
	open   *bind.Form
	opened string

	// theirs is what somebody else saved meanwhile, and clashes where merging it kept the draft's side.
	theirs  []edit
	clashes []string

	// mistakes stop a save and advice does not. Each is by index of rule, with -1 for those about no one rule.
	mistakes, advice map[int][]fault.Detail

	explained *whatif.Explanation
	replayed  *whatif.Report
}

func rules(v *visit) error {
	item, err := v.managed()
	if err != nil {
		return err
	}
	saved := *config.RulesOf(item.Doc)
	e := &ruleEditor{visit: v, item: item, saved: saved, draft: saved, base: item.Revision}
	if v.form != nil {
		if err = e.read(); err == nil {
			err = e.act()
		}
		if err == nil && v.pressed() == "save" && v.done(nil, v.here(), "The rules are saved, and in force.") {
			return nil
		}
		if v.problem = v.page.Refuse(v.gin, err); e.open != nil && err != nil {
			v.problem = e.open.Place(v.problem)
		}
	}
	if e.open != nil {
		return v.show(v.ref.Name+": rule", e.rulePage())
	}
	if err := e.lint(); err != nil {
		return err
	}
	reach, err := v.reachOf(v.ref)
	if err != nil {
		return err
	}
	return v.show(v.ref.Name+": rules", e.listPage(reach))
}

func (e *ruleEditor) read() error {
	e.base, e.pageNumber, e.asJSON, e.text = e.posted("base"), int(e.posted("page")), e.form.Get("view") == "json", e.form.Get("draft")
	e.draft = nil
	err := config.Unmarshal("", e.text, &e.draft)
	if err != nil {
		e.asJSON, e.unreadable, e.draft = true, true, nil
	}
	return err
}

var errNoSuchRule = fault.New(fault.Invalid, "invalid", "The draft has no such rule.")

// act carries out the button that was pressed. Its value is a verb, and after a colon a number or a preset.
func (e *ruleEditor) act() error {
	verb, object, _ := strings.Cut(e.pressed(), ":")
	i, _ := strconv.Atoi(object)
	switch verb {
	case "view":
		e.asJSON, e.text = object == "json", ""
	case "page":
		e.pageNumber = i
	case "up":
		return e.move(i, i-1, verb)
	case "down":
		return e.move(i, i+1, verb)
	case "remove":
		if !e.exists(i) {
			return errNoSuchRule
		}
		e.draft = slices.Delete(e.draft, i, i+1)
		e.turnTo(min(i, len(e.draft)-1), "edit")
	case "add", "edit":
		_, _, err := e.openRule(e.pressed())
		return err
	case "apply":
		return e.applyRule()
	case "try":
		return e.try()
	case "replay":
		return e.replay()
	case "save":
		return e.save()
	}
	return nil
}

func (e *ruleEditor) exists(i int) bool { return i >= 0 && i < len(e.draft) }

func (e *ruleEditor) turnTo(i int, button string) {
	e.pageNumber, e.focus = i/pageSize, button+":"+strconv.Itoa(i)
}

func (e *ruleEditor) move(from, to int, button string) error {
	if !e.exists(from) || !e.exists(to) {
		return errNoSuchRule
	}
	e.draft[from], e.draft[to] = e.draft[to], e.draft[from]
	if to == 0 || to == len(e.draft)-1 {
		button = "edit" // It can go no further.
	}
	e.turnTo(to, button)
	return nil
}

// openRule opens the form of a new rule or of one in the draft. It returns a copy of the draft that the form edits.
func (e *ruleEditor) openRule(button string) (candidate []policy.Rule, index int, err error) {
	verb, object, _ := strings.Cut(button, ":")
	candidate = config.Clone(&config.Server{Rules: e.draft}).Rules
	var fresh *preset
	if i := slices.IndexFunc(presets, func(p preset) bool { return p.id == object }); verb == "add" && i >= 0 {
		fresh, index = &presets[i], len(candidate)
		candidate = append(candidate, fresh.start(candidate))
	} else if index, err = strconv.Atoi(object); err != nil || !e.exists(index) {
		return nil, 0, errNoSuchRule
	}
	e.open, e.opened = e.ruleForm(index, &candidate[index], fresh), button
	return candidate, index, nil
}

// applyRule takes the open form's rule into the draft, unless the validator has something against that rule.
func (e *ruleEditor) applyRule() error {
	candidate, index, err := e.openRule(e.form.Get("opened"))
	if err != nil {
		return err
	}
	if err := e.open.Fill(e.form); err != nil {
		return err
	}
	if err := e.check(candidate); err != nil {
		return err
	}
	if mistakes := e.mistakes[index]; len(mistakes) > 0 {
		return config.Invalid(mistakes)
	}
	e.draft, e.open = candidate, nil
	e.turnTo(index, "edit")
	return nil
}

func (e *ruleEditor) docWith(rules []policy.Rule) config.Doc {
	doc := config.Clone(e.item.Doc)
	*config.RulesOf(doc) = rules
	return doc
}

// check asks the validator about the rules as a save would.
func (e *ruleEditor) check(rules []policy.Rule) error {
	result, err := e.Manage.Check(e.ctx, e.person, e.docWith(rules), manage.AnyRevision)
	if err == nil {
		e.mistakes, e.advice = nil, byRule(slices.DeleteFunc(result.Warnings, notOfRules))
	} else if refusal, ok := errors.AsType[*fault.Error](err); ok && len(refusal.Details) > 0 {
		e.mistakes, e.advice, err = byRule(refusal.Details), byRule(nil), nil
	}
	return err
}

func notOfRules(d fault.Detail) bool { return !strings.HasPrefix(d.Field, "rules") }

func (e *ruleEditor) lint() error {
	switch {
	case e.unreadable || e.advice != nil:
		return nil
	case e.changed():
		return e.check(e.draft)
	}
	warnings, err := e.Manage.Warnings(e.ctx, e.person, e.ref)
	e.advice = byRule(slices.DeleteFunc(warnings, notOfRules))
	return err
}

func byRule(details []fault.Detail) map[int][]fault.Detail {
	sorted := map[int][]fault.Detail{}
	for _, d := range details {
		index := -1
		_, _ = fmt.Sscanf(d.Field, "rules[%d]", &index) // Any other field leaves it at -1.
		sorted[index] = append(sorted[index], d)
	}
	return sorted
}

func (e *ruleEditor) changed() bool {
	return e.form != nil && (e.unreadable || encode(e.draft) != encode(e.saved))
}

// sets returns the draft and the saved rules, for comparing.
func (e *ruleEditor) sets() (draft, saved *ruleSet) {
	if saved = setOf(e.saved); !e.changed() {
		return saved, saved
	}
	return setOf(e.draft), saved
}

// save puts the draft in force. If somebody else has changed the rules since it was begun, it is not saved:
// their changes are merged into it, for its author to look at first.
func (e *ruleEditor) save() error {
	if e.base != e.item.Revision {
		versions, err := e.Manage.History(e.ctx, e.person, e.ref)
		if err != nil {
			return err
		}
		if len(versions) > 0 && versions[0].Revision > e.base {
			return e.takeIn(versions)
		}
	}
	_, err := e.Manage.Save(e.ctx, e.person, e.docWith(e.draft), e.item.Revision)
	return err
}

func (e *ruleEditor) takeIn(versions []*manage.Version) error {
	base, theirs := setOf(nil), setOf(e.saved)
	if i := slices.IndexFunc(versions, func(v *manage.Version) bool { return v.Revision <= e.base }); i >= 0 {
		base = setOf(versions[i].Rules)
	}
	e.draft, e.clashes = merge(base, setOf(e.draft), theirs)
	e.theirs, e.base, e.text = theirs.editsFrom(base), e.item.Revision, ""
	return fault.New(fault.Conflict, "stale_revision",
		"%s changed these rules while you were editing, so nothing is saved yet. Your draft now has their changes too: look it over, and save again.",
		versions[0].SavedBy)
}

func history(v *visit) error {
	item, err := v.managed()
	if err != nil {
		return err
	}
	if v.pressed() == "restore" {
		_, err := v.Manage.RestoreRules(v.ctx, v.person, v.ref, v.posted("version"), v.posted("revision"))
		if v.done(err, pathOf(v.ref)+"/rules", "The earlier rules are restored, and in force.") {
			return nil
		}
	}
	versions, err := v.Manage.History(v.ctx, v.person, v.ref)
	if err != nil {
		return err
	}
	sets := make([]*ruleSet, 0, len(versions)+1)
	for _, version := range versions {
		sets = append(sets, setOf(version.Rules))
	}
	return v.show(v.ref.Name+": history", v.historyPage(versions, append(sets, setOf(nil)), item.Revision))
}
