package admin

import (
	"errors"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/apiserver/portal/approvals"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/fault"
	"github.com/holdpoint/holdpoint/internal/manage"
	"github.com/holdpoint/holdpoint/internal/snapshot"
	"github.com/holdpoint/holdpoint/internal/source/builtin"
	"github.com/holdpoint/holdpoint/internal/source/kinds"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/policy"
)

const (
	// starter names the source, the agent and the server of the first run.
	starter = "starter"

	firstThread    = "first-run"
	firstArguments = `{"key": "greeting", "value": "Hello from my first approved call"}`
)

var (
	starterRule = policy.Rule{Name: "hold new notes", Match: policy.Match{Tool: "store"}, Actions: []policy.Action{{Hold: new(policy.Hold)}}}

	errStarterTaken = fault.New(fault.Conflict, "already_exists",
		"The first run needs the name %q for a Memory source and a server that offers it, and the name is taken.", starter)
)

// firstRun is how far the person has come.
type firstRun struct {
	ready bool
	call  *gate.Call
	gate  *gate.View
}

func start(v *visit) error {
	step := map[string]func() error{"set-up": v.setUpStarter, "call": v.makeFirstCall}[v.pressed()]
	if step != nil && v.done(step(), startPath, "") {
		return nil
	}
	run, err := v.firstRun()
	if err != nil {
		return err
	}
	v.page.Assets = slices.Concat(assets, approvals.Assets)
	return v.show("Your first approval", v.startPage(run))
}

// starterReady reports whether the first call would reach Memory, and no tool of somebody's own by the same name.
func starterReady(w *snapshot.Workspace) bool {
	source, server := w.Sources[starter], w.Servers[starter]
	return source != nil && source.Doc.Spec.Capability() == string(builtin.Memory) &&
		server != nil && server.Doc.Agent == starter && slices.Equal(server.Doc.Sources, []string{starter})
}

func (v *visit) setUpStarter() error {
	if source := v.workspace.Sources[starter]; source != nil && source.Doc.Spec.Capability() != string(builtin.Memory) || v.workspace.Servers[starter] != nil {
		return v.checkStarter()
	}
	for _, doc := range []config.Doc{
		&config.Source{Name: starter, Spec: kinds.Spec{Builtin: &builtin.Spec{Kind: builtin.Memory}}, Rules: []policy.Rule{starterRule}},
		&config.Agent{Name: starter, Level: policy.LevelSupervised},
		&config.Server{Name: starter, Sources: []string{starter}, Agent: starter, OnPause: policy.OnPauseHold},
	} {
		if v.workspace.Items[doc.Ref()] != nil {
			continue
		}
		if _, err := v.Manage.Save(v.ctx, v.person, doc, manage.Absent); err != nil {
			return err
		}
	}
	return nil
}

func (v *visit) checkStarter() error {
	if !starterReady(v.workspace) {
		return errStarterTaken
	}
	return nil
}

func (v *visit) makeFirstCall() error {
	if err := v.checkStarter(); err != nil {
		return err
	}
	caller, err := v.Guard.Accounts().InternalCaller(v.ctx, v.person, starter, "")
	if err != nil {
		return err
	}
	call, err := v.Gates.Call(v.ctx, caller, &gate.Request{
		Server: starter, Tool: starter + snapshot.Separator + "store", Arguments: jsontext.Value(firstArguments),
		ThreadID: firstThread, Door: policy.DoorPlayground,
	})
	if err == nil && call.ApprovalID == "" {
		return fault.New(fault.Conflict, "not_held", "The call was not held, and its status is %s. %s", call.Status, call.Message)
	}
	return err
}

func (v *visit) firstRun() (*firstRun, error) {
	run := &firstRun{ready: starterReady(v.workspace)}
	if !run.ready {
		return run, nil
	}
	key, err := v.Store.InternalKey(v.ctx, v.person.UserID, v.workspace.Agents[starter].ID)
	if errors.Is(err, store.ErrNotFound) || err == nil && v.workspace.Callers[key.ID] == nil {
		return run, nil
	} else if err != nil {
		return nil, err
	}
	caller := v.workspace.Callers[key.ID]
	calls, err := v.Gates.List(v.ctx, caller, "", firstThread, "", 1)
	if err != nil || len(calls) == 0 {
		return run, err
	}
	// Reading the call delivers its outcome, after which the same call is a new one and not a repeat.
	if run.call, err = v.Gates.Get(v.ctx, caller, calls[0].ID, 0); err == nil && run.call.Status == store.CallPending {
		run.gate, err = v.Gates.Gate(v.ctx, v.person, run.call.ApprovalID)
	}
	return run, err
}

func (r *firstRun) status() store.CallStatus {
	if r.call == nil {
		return ""
	}
	return r.call.Status
}

func (r *firstRun) underWay() bool {
	return r.status() == store.CallPending || r.status() == store.CallRunning
}
func (r *firstRun) ran() bool { return r.status() == store.CallSucceeded }
