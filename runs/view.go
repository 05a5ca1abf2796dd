package runs

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/flow"
	"github.com/holdpoint/holdpoint/internal/store"
)

// maxGates bounds the ended gates in a run's detail, and apart from them the pending ones.
const maxGates = 100

// The statuses of a node that no step has.
const (
	NotReached store.StepStatus = "not_reached"
	Skipped    store.StepStatus = "skipped"
)

// Summary is a run in a list.
type Summary struct {
	ID        string          `json:"id"`
	Workflow  string          `json:"workflow"`
	Version   int32           `json:"version" doc:"The revision of the definition that the run started with, and keeps."`
	Status    store.RunStatus `json:"status" enum:"running,succeeded,failed,cancelled"`
	Reason    string          `json:"reason,omitempty"`
	Message   string          `json:"message,omitempty"`
	Requester string          `json:"requester"`
	Agent     string          `json:"agent"`
	StartedBy store.Starter   `json:"started_by" enum:"person,agent,schedule"`
	URL       string          `json:"url"`
	CreatedAt time.Time       `json:"created_at"`
	EndedAt   *time.Time      `json:"ended_at,omitempty"`
}

// Run is a run as one viewer sees it.
type Run struct {
	Summary
	Nodes     []*NodeState `json:"nodes"`
	Gates     []*gate.View `json:"gates" doc:"Those that the viewer may read: the newest 100 that wait, and the newest 100 that have ended."`
	CanCancel bool         `json:"can_cancel"`

	Input  jsontext.Value `json:"input,omitzero" doc:"For the starter only."`
	Output jsontext.Value `json:"output,omitzero" doc:"For the starter only."`
	Error  jsontext.Value `json:"error,omitzero" doc:"For the starter only: what the tool or the script that stopped the run said."`

	// Definition is the version that the run keeps. Outline says that the viewer may see only its shape.
	Definition *config.Workflow `json:"-"`
	Outline    bool             `json:"-"`
}

// NodeState sums up a node's steps. Inside a for-each it has one for each item.
type NodeState struct {
	ID     string           `json:"id"`
	Kind   flow.Kind        `json:"kind"`
	Status store.StepStatus `json:"status" enum:"not_reached,skipped,running,waiting,succeeded,failed,denied,expired,cancelled,not_run,unknown"`
	Reason string           `json:"reason,omitempty"`
	Steps  int              `json:"steps" doc:"How often the run has reached the node."`
	Ended  int              `json:"ended" doc:"How many of those steps have ended."`
	Output jsontext.Value   `json:"output,omitzero" doc:"For the starter only, and not inside a for_each."`
}

// prominence orders statuses from the one that says least about a node with many steps to the one that says most.
var prominence = []store.StepStatus{"succeeded", "cancelled", "expired", "denied", "not_run", "failed", "unknown", "waiting", "running"}

func (s *Service) summary(run *store.Run) Summary {
	return Summary{
		ID: run.ID, Workflow: run.Workflow, Version: run.Version, Status: run.Status, Reason: run.Reason, Message: run.Message,
		Requester: run.Requester, Agent: run.Agent, StartedBy: run.StartedBy, URL: s.PublicURL + Path(run.ID),
		CreatedAt: run.CreatedAt, EndedAt: run.EndedAt,
	}
}

func (s *Service) nodes(ctx context.Context, row *store.Run, doc *config.Workflow) ([]*NodeState, error) {
	tallies, err := s.Store.StepTallies(ctx, row)
	var nodes []*NodeState
	byID := map[string]*NodeState{}
	for _, node := range doc.All() {
		state := &NodeState{ID: node.ID, Kind: node.Kind(), Status: NotReached}
		nodes, byID[node.ID] = append(nodes, state), state
	}
	for _, tally := range tallies {
		state := byID[tally.Node]
		if state.Steps += tally.Count; tally.Status != store.StepRunning && tally.Status != store.StepWaiting {
			state.Ended += tally.Count
		}
		if slices.Index(prominence, tally.Status) > slices.Index(prominence, state.Status) {
			state.Status, state.Reason = tally.Status, tally.Reason
		}
	}
	settle(doc.Nodes, byID, row.Status, row.Status == store.RunSucceeded)
	return nodes, err
}

// settle marks the nodes that the run has gone past, and gives a node that holds others the status that they explain.
func settle(nodes []flow.Node, states map[string]*NodeState, run store.RunStatus, past bool) {
	for i := len(nodes) - 1; i >= 0; i-- {
		state := states[nodes[i].ID]
		if state.Steps == 0 && past {
			state.Status = Skipped
		}
		for _, list := range nodes[i].Lists() {
			settle(*list, states, run, state.Status == Skipped || state.Status == store.StepSucceeded)
			if run == store.RunFailed && state.Status == store.StepStatus(store.CallCancelled) {
				state.Status = store.StepFailed
			}
		}
		past = past || state.Steps > 0
	}
}

// addValues adds what only the starter sees. Nodes' outputs are left out once they come to more than one may be.
func (s *Service) addValues(ctx context.Context, run *Run) (err error) {
	if run.Input, err = s.Store.RunInput(ctx, run.ID); err != nil {
		return err
	}
	if run.Output, err = s.Store.RunOutput(ctx, run.ID); err != nil {
		return err
	}
	size := 0
	for _, node := range run.Nodes {
		if node.Ended != 1 || size > flow.MaxValue {
			continue
		}
		if node.Output, err = s.Store.StepOutput(ctx, &store.Step{RunID: run.ID, Path: node.ID}); err != nil && !isNotFound(err) {
			return err
		}
		size += len(node.Output)
	}
	if run.Status == store.RunFailed {
		run.Error, err = s.stepError(ctx, run)
		return err
	}
	return nil
}

// stepError returns the error of the tool or the script that stopped the run, or nil if neither did.
func (s *Service) stepError(ctx context.Context, run *Run) (jsontext.Value, error) {
	steps, err := s.Store.Steps(ctx, run.ID)
	at := slices.IndexFunc(steps, func(step *store.Step) bool { return step.Status == store.StepFailed && stoppedAt(step) == run.Message })
	if err != nil || at < 0 {
		return nil, err
	}
	output, err := s.Store.StepOutput(ctx, steps[at])
	if err != nil {
		return nil, err
	}
	var answer verdict
	err = json.Unmarshal(output, &answer)
	return answer.Error, err
}

func (s *Service) gates(ctx context.Context, v Viewer, row *store.Run) ([]*gate.View, error) {
	all := []*gate.View{}
	for _, filter := range []store.GateFilter{{RunID: row.ID, Pending: true}, {RunID: row.ID, Ended: true}} {
		views, err := s.gatePage(ctx, v, filter)
		if err != nil {
			return nil, err
		}
		all = append(all, views...)
	}
	// One that ended between the two reads is in both, and the later reading is kept.
	slices.Reverse(all)
	slices.SortStableFunc(all, func(a, b *gate.View) int { return cmp.Compare(a.ID, b.ID) })
	return slices.CompactFunc(all, func(a, b *gate.View) bool { return a.ID == b.ID }), nil
}

// gatePage tells a key only what it is told of its own held calls.
func (s *Service) gatePage(ctx context.Context, v Viewer, filter store.GateFilter) (views []*gate.View, err error) {
	if v.Person != nil {
		views, _, err = s.Gate.Gates(ctx, v.Person, "", filter, "", maxGates)
		return views, err
	}
	rows, err := s.Store.Gates(ctx, v.workspace(), filter, "", maxGates)
	for _, g := range rows {
		views = append(views, &gate.View{
			ID: g.ID, Kind: g.Kind, Status: g.Status, Revision: g.Revision, URL: s.Gate.ApprovalURL(g.ID), RunID: filter.RunID, CallID: g.CallID,
			Reason: g.Reason, Note: g.Note, CreatedAt: g.CreatedAt, ExpiresAt: g.ExpiresAt, EndedAt: g.EndedAt,
		})
	}
	return views, err
}
