package workflows_test

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"

	"github.com/holdpoint/holdpoint/activities"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
	"github.com/holdpoint/holdpoint/workflows"
)

// skipping runs a real gate's workflow, with its real activities, on a clock that skips ahead.
type skipping struct {
	*testsuite.TestWorkflowEnvironment
	t      *testing.T
	input  *holdpointv1.GateInput
	opened time.Time
}

func (w *world) skipping(gateID string) *skipping {
	w.t.Helper()
	input, err := w.Gate.WorkflowInput(w.t.Context(), gateID)
	require.NoError(w.t, err)
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(slog.New(slog.DiscardHandler))
	s := &skipping{suite.NewTestWorkflowEnvironment(), w.t, input, w.admin.Gate(gateID).CreatedAt}
	s.SetStartTime(s.opened)
	s.SetTestTimeout(90 * time.Second)
	s.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute}) // A loaded machine can pause it for the default second.

	gates := &activities.Gates{Service: w.Gate}
	s.RegisterActivity(gates)
	s.RegisterActivity(&activities.Notices{Service: w.Notify})
	// PostgreSQL's clock cannot skip, so the row's deadline comes nearer by as much.
	s.RegisterActivityWithOptions(func(ctx context.Context, ref *holdpointv1.GateRef) (*holdpointv1.GateState, error) {
		storetest.Strings(w.t, w.Options.DatabaseURL, `UPDATE gates SET expires_at = now() + $2::interval WHERE id = $1 RETURNING id`,
			gateID, input.GetExpiresAt().AsTime().Sub(s.Now()))
		return gates.ReadGate(ctx, ref)
	}, activity.RegisterOptions{Name: "ReadGate", DisableAlreadyRegisteredCheck: true})
	return s
}

func (s *skipping) elapsed() time.Duration { return s.Now().Sub(s.opened) }

func (s *skipping) ring() { s.SignalWorkflow(workflows.DecisionSignal, &holdpointv1.DecisionSignal{}) }

func (s *skipping) run() (state *holdpointv1.GateState) {
	s.t.Helper()
	s.ExecuteWorkflow(workflows.Gate, s.input)
	require.NoError(s.t, s.GetWorkflowResult(&state))
	return state
}

func TestEachKindOfGateLapsesAtItsTimeAndNotBefore(t *testing.T) {
	for name, kind := range map[string]struct {
		open  func(*world) *gate.Call
		lasts time.Duration
	}{
		"autonomy": {func(w *world) *gate.Call { return w.hold("bank__note") }, 10 * time.Minute},
		"rule":     {func(w *world) *gate.Call { return w.hold("bank__pay") }, 24 * time.Hour},
		"form": {func(w *world) *gate.Call {
			call, err := w.Gate.Ask(w.t.Context(), w.Policy.CallerByID(w.Workspace, w.key.ID),
				&gate.Question{Request: gate.Request{Server: "main", Tool: "Details"}, Form: jsontext.Value(`{"type": "object"}`)})
			require.NoError(w.t, err)
			return call
		}, 15 * time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			w := start(t, "", withoutTemporal(t))
			call := kind.open(w)
			s := w.skipping(call.ApprovalID)
			s.RegisterDelayedCallback(s.ring, kind.lasts-2*time.Minute)

			require.Equal(t, holdpointv1.GateStatus_GATE_STATUS_EXPIRED, s.run().GetStatus())
			require.Equal(t, kind.lasts, s.elapsed())
			require.Equal(t, store.CallExpired, w.key.Await(call.ID).Status)
			require.Empty(t, w.upstream.Calls())
		})
	}
}

func TestAnApprovalWhoseSignalIsLostIsFoundAtTheDeadline(t *testing.T) {
	w := start(t, "", withoutTemporal(t))
	call := w.hold("bank__note")
	s := w.skipping(call.ApprovalID)
	s.RegisterDelayedCallback(func() { w.admin.Approve(call.ApprovalID) }, time.Minute)
	require.Equal(t, string(store.CallSucceeded), s.run().GetCallStatus())
	require.Len(t, w.upstream.Calls(), 1)
}

func TestTheReminderAndTheEscalationComeAtTheirTimesWhileTheGateWaits(t *testing.T) {
	const reminder, escalation = holdpointv1.Occasion_OCCASION_REMINDER, holdpointv1.Occasion_OCCASION_ESCALATION
	for decidedAfter, want := range map[time.Duration]map[holdpointv1.Occasion]time.Duration{
		30 * time.Minute: {},
		2 * time.Hour:    {reminder: time.Hour},
		5 * time.Hour:    {reminder: time.Hour, escalation: 4 * time.Hour},
	} {
		t.Run(decidedAfter.String(), func(t *testing.T) {
			w := start(t, "approvers: [admin@example.com], remind_after: 1h, escalate: {after: 4h, approvers: [member@example.com]}", withoutTemporal(t))
			call := w.hold("bank__pay")
			s, told := w.skipping(call.ApprovalID), map[holdpointv1.Occasion]time.Duration{}
			s.OnActivity("Notify", mock.Anything, mock.Anything).Maybe().Return(func(_ context.Context, input *holdpointv1.NotifyInput) error {
				if input.GetOccasion() != holdpointv1.Occasion_OCCASION_ENDED {
					told[input.GetOccasion()] = s.elapsed()
				}
				return nil
			})
			s.RegisterDelayedCallback(func() {
				w.admin.Approve(call.ApprovalID)
				s.ring()
			}, decidedAfter)

			require.Equal(t, admin, s.run().GetDecidedBy())
			require.Equal(t, want, told)
			require.Equal(t, want[escalation] > 0, w.admin.Gate(call.ApprovalID).Escalated)
		})
	}
}

func TestNotificationsThatHangAndFailNeitherDelayNorFailTheCall(t *testing.T) {
	w := start(t, "", withoutTemporal(t))
	call := w.hold("bank__pay")
	s := w.skipping(call.ApprovalID)
	s.input.Occasions = []holdpointv1.Occasion{holdpointv1.Occasion_OCCASION_WAITING, holdpointv1.Occasion_OCCASION_ENDED}
	s.OnActivity("Notify", mock.Anything, mock.Anything).After(4 * time.Minute).Return(errors.New("down"))
	s.RegisterDelayedCallback(func() {
		w.admin.Approve(call.ApprovalID)
		s.ring()
	}, time.Minute)
	var sent int
	s.RegisterDelayedCallback(func() { sent = len(w.upstream.Calls()) }, 3*time.Minute)

	require.Equal(t, string(store.CallSucceeded), s.run().GetCallStatus())
	require.Equal(t, 1, sent)
}
