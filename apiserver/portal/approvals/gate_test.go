package approvals

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/store"
)

func TestAnApprovalLooksGoodOnlyWhileItsCallDoes(t *testing.T) {
	t.Parallel()
	for status, want := range map[store.CallStatus]ui.Tone{
		store.CallRunning: ui.Good, store.CallSucceeded: ui.Good,
		store.CallFailed: ui.Danger, store.CallNotRun: ui.Warning, store.CallUnknown: ui.Warning,
	} {
		tone, _ := shown{View: &gate.View{Source: "billing", Status: store.GateApproved, CallStatus: status}}.ending()
		require.Equal(t, want, tone, status)
	}
}
