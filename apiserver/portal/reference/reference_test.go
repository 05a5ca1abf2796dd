package reference_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/portal/portaltest"
	"github.com/holdpoint/holdpoint/apiserver/portal/reference"
	"github.com/holdpoint/holdpoint/apiserver/rest"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func TestThePageDescribesEveryOperationOfTheDocument(t *testing.T) {
	t.Parallel()
	h := servicetest.Start(t, `users: [{email: admin@example.com, role: owner}, {email: member@example.com}]`)
	doc := servicetest.Decode[struct {
		Paths map[string]map[string]struct {
			ID string `json:"operationId"`
		} `json:"paths"`
	}](h.Anonymous().Get(rest.DocumentPath).Want(http.StatusOK))
	var want []string
	for _, methods := range doc.Paths {
		for _, op := range methods {
			want = append(want, op.ID)
		}
	}

	b := portaltest.Open(t, h, "member@example.com")
	b.Go(reference.Path + "#createCall")
	require.ElementsMatch(t, want, portaltest.Eval[[]string](b, `[...document.querySelectorAll('[id^="tag-"] details > div')].map(e => e.id)`))
	require.Empty(t, portaltest.Eval[[]string](b,
		`[...document.querySelectorAll('a[href^="#"]')].map(a => a.hash.slice(1)).filter(id => !document.getElementById(id))`))
	require.Empty(t, portaltest.Eval[[]string](b,
		`performance.getEntriesByType('resource').map(e => e.name).filter(name => !name.startsWith(location.origin))`))
	b.See("Idempotency-Key", "The call is pending or running.")
	b.Click("CallRequest")
	b.See("Why the agent wants this.")
	b.Check("reference")
}
