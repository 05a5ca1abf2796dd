package rest_test

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/service/servicetest"
)

func TestAFilterWithAnUnknownValueNamesTheKnownOnes(t *testing.T) {
	t.Parallel()
	h := servicetest.Start(t, managed)
	owner, key := h.Session("owner@example.com"), h.Key("member@example.com", "support")
	kinds := []string{
		journal.KindDecision, journal.KindResolution, journal.KindOutcome, journal.KindAccess,
		journal.KindChange, journal.KindRefusal, journal.KindNotification, "run",
	}
	for _, c := range []struct {
		as     *servicetest.Client
		filter string
		known  []string
	}{
		{owner, "/v1/journal?kind=", kinds},
		{owner, "/v1/journal.csv?kind=", kinds},
		{owner, "/activity?kind=", kinds},
		{owner, "/v1/gates?kind=", []string{"approval", "form"}},
		{owner, "/v1/gates/pending?whose=", []string{"for_me", "asked_by_me"}},
		{owner, "/v1/runs?status=", []string{"running", "cancelled"}},
		{key, "/v1/calls?status=", []string{"pending", "not_run"}},
	} {
		refusal := c.as.Get(c.filter + "bogus").Want(http.StatusUnprocessableEntity).Body
		for _, value := range c.known {
			require.Contains(t, refusal, value, c.filter)
			c.as.Get(c.filter + value).Want(http.StatusOK)
		}
	}
}

func TestACursorThatNoPageGaveIsRefused(t *testing.T) {
	t.Parallel()
	h := servicetest.Start(t, managed)
	owner, key := h.Session("owner@example.com"), h.Key("member@example.com", "support")
	for path, as := range map[string]*servicetest.Client{
		"/v1/calls": key, "/v1/gates": owner, "/v1/journal": owner, "/v1/runs": owner, "/v1/keys": owner,
	} {
		require.Contains(t, as.Get(path+"?cursor=null").Want(http.StatusUnprocessableEntity).Body, "query.cursor", path)
		as.Get(path + "?cursor=").Want(http.StatusOK)
	}
}
