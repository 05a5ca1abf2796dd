package main

import (
	"net/http"
	"os"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/client/approval"
	"github.com/holdpoint/holdpoint/gate"
	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func TestDeployGoesOnOnlyAfterAnApproval(t *testing.T) {
	t.Parallel()
	configuration, err := os.ReadFile("holdpoint.yaml")
	require.NoError(t, err)
	h := servicetest.Start(t, string(configuration))
	admin, key := h.Session("admin@example.com"), h.Key("pipeline@example.com", "deployer")
	begin := func(secret string) (queue string, outcome <-chan string) {
		queue, ended := id.New("deploys"), make(chan string, 1)
		go func() {
			result, err := deploy(t.Context(), h.Options.Temporal, queue, &approval.Activities{URL: h.URL, Key: secret})
			if err != nil {
				result = err.Error()
			}
			ended <- result
		}()
		return queue, ended
	}
	asked := func() *gate.View {
		require.Eventually(t, func() bool { return len(admin.Pending()) == 1 }, time.Minute, 50*time.Millisecond)
		return admin.Pending()[0]
	}

	for decision, want := range map[string]string{"approve": "deployed 1.4.0, approved by admin@example.com", "deny": "not deployed: denied"} {
		_, outcome := begin(key.Secret)
		require.JSONEq(t, `{"version":"1.4.0"}`, string(asked().Preview))
		admin.Decide(asked().ID, `{"decision":"`+decision+`"}`).Want(http.StatusOK)
		require.Equal(t, want, <-outcome)
	}

	queue, outcome := begin(key.Secret)
	asked()
	require.NoError(t, h.Temporal.CancelWorkflow(t.Context(), queue+"/1.4.0", ""))
	require.Contains(t, <-outcome, "canceled")
	require.Empty(t, admin.Pending())

	_, outcome = begin("not a key")
	require.Contains(t, <-outcome, "401")

	h.Apply(`workflows: [{name: deploy, server: releases, nodes: [{id: nobody_is_asked, wait: 1ms}]}]`)
	_, outcome = begin(key.Secret)
	require.Equal(t, "not deployed: failed", <-outcome)
}
