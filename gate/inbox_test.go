package gate_test

import (
	"fmt"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/source/mcptest"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func TestInboxDoesNotOpenWhatSomeoneElseMustDecide(t *testing.T) {
	t.Parallel()
	const configuration = `
workspace: {someone_else: %t}
users:
  - {email: admin@example.com, role: owner}
  - {email: member@example.com, role: member}
agents: [{name: trusted, level: full}]
sources:
  - name: bank
    mcp: {url: %q}
    rules: [{name: payments, match: {tool: pay}, actions: [{hold: {someone_else: %t}}]}]
servers: [{name: main, sources: [bank]}]
`
	for name, byRule := range map[string]bool{"by rule": true, "by workspace": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			h := servicetest.Start(t, fmt.Sprintf(configuration, !byRule, mcptest.New(t, mcptest.Tool{Name: "pay"}).URL, byRule))
			own := h.Key(member, "trusted").Call("main", "bank__pay", `{}`)
			const forMe = "/v1/gates/pending?whose=for_me"
			require.Contains(t, h.Session(admin).Get(forMe).Want(http.StatusOK).Body, own.ApprovalID)
			requester := h.Session(member)
			require.Contains(t, requester.Get("/v1/gates/pending").Want(http.StatusOK).Body, own.ApprovalID)

			// A card that cannot be decrypted fails any list that reads it.
			storetest.Exec(t, h.Options.DatabaseURL, `UPDATE gates SET card = card || '\x00'`)
			requester.Get("/v1/gates/pending").Want(http.StatusInternalServerError)
			require.NotContains(t, requester.Get(forMe).Want(http.StatusOK).Body, own.ApprovalID)
		})
	}
}
