package workflows_test

import (
	"log/slog"
	"testing"
	"time"

	"github.com/stretchr/testify/mock"
	"github.com/stretchr/testify/require"
	"go.temporal.io/sdk/converter"
	"go.temporal.io/sdk/testsuite"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"github.com/holdpoint/holdpoint/activities"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
	"github.com/holdpoint/holdpoint/workflows"
)

// The server asks for a new history only after thousands of events, so the SDK's test environment plays it.
func TestAWaitingTurnGoesOnInANewHistoryOnceItIsRung(t *testing.T) {
	t.Parallel()
	var suite testsuite.WorkflowTestSuite
	suite.SetLogger(slog.New(slog.DiscardHandler))
	env := suite.NewTestWorkflowEnvironment()
	env.SetTestTimeout(90 * time.Second)
	env.SetWorkerOptions(worker.Options{DeadlockDetectionTimeout: time.Minute})
	env.SetContinueAsNewSuggested(true)
	env.OnActivity(new(activities.Turns).AdvanceTurn, mock.Anything, mock.Anything).
		Return(&holdpointv1.TurnState{Next: holdpointv1.TurnNext_TURN_NEXT_WAIT}, nil).Once()
	began := env.Now()
	env.RegisterDelayedCallback(func() { env.SignalWorkflow(workflows.TurnSignal, nil) }, time.Hour)
	env.ExecuteWorkflow(workflows.Turn, &holdpointv1.TurnRef{TurnId: "turn_1"})

	var next *workflow.ContinueAsNewError
	require.ErrorAs(t, env.GetWorkflowError(), &next)
	require.GreaterOrEqual(t, env.Now().Sub(began), time.Hour)
	var ref *holdpointv1.TurnRef
	require.NoError(t, converter.GetDefaultDataConverter().FromPayloads(next.Input, &ref))
	require.Equal(t, []string{"Turn", "turn_1"}, []string{next.WorkflowType.Name, ref.GetTurnId()})
}
