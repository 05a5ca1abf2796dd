package store_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/id"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
)

type held struct {
	call *store.Call
	gate *store.Gate
}

// oddName has the operators of a text search in it, and is longer than one of its words may be.
var oddName = `a' | !b:* & \` + strings.Repeat("é", 1100)

// holdMany stores gates whose values are common, rare, only old, only new, or never together. It returns them newest first.
func holdMany(t *testing.T, db *store.Store) (all []held) {
	t.Helper()
	const count = 1500
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(oneIn int, rare, common string) string {
		return map[bool]string{true: rare, false: common}[random.IntN(oneIn) == 0]
	}
	require.NoError(t, db.Tx(t.Context(), func(q *store.Queries) error {
		for i := range count {
			c := &store.Call{
				ID: id.New("call"), Workspace: store.DefaultWorkspace, Status: store.CallPending, Fingerprint: []byte{},
				Requester: pick(15, "finance@example.com", "support@example.com"), Agent: pick(2, "left", "right"),
				Server: []string{"old", "middle", "middle", "middle", "new"}[5*i/count], Tool: pick(60, oddName, "pay"), RunID: pick(100, "run_1", ""),
			}
			c.Source = c.Agent + "-bank"
			c.ServedName = c.Source + "__" + c.Tool
			g := &store.Gate{
				ID: id.New("gate"), Workspace: c.Workspace, CallID: c.ID, Kind: store.GateKind(pick(40, "form", "approval")), Status: store.GatePending,
				Subject: c.Agent, Audience: []string{"asked:" + c.Requester, pick(30, "group:finance", "role:admin")},
				Card: []byte(c.ID), ExpiresAt: time.Now().Add(time.Hour),
			}
			require.NoError(t, q.InsertCall(t.Context(), c, nil, 0))
			require.NoError(t, q.InsertGate(t.Context(), g, nil))
			if i%70 == 0 {
				g.Audience = append(g.Audience, "group:managers")
				_, err := q.EscalateGate(t.Context(), g.ID, []string{"group:managers"})
				require.NoError(t, err)
			}
			if i%3 == 0 {
				g.Status = store.GateDenied
				_, err := q.EndGate(t.Context(), g)
				require.NoError(t, err)
			}
			all = append(all, held{c, g})
		}
		return nil
	}))
	slices.Reverse(all)
	return all
}

func (h held) matches(f store.GateFilter) bool {
	is := func(wanted, value string) bool { return cmp.Or(wanted, value) == value }
	labelled := func(label string) bool { return slices.Contains(h.gate.Audience, label) }
	c, g, pending := h.call, h.gate, h.gate.Status == store.GatePending
	return (pending || !f.Pending) && (!pending || !f.Ended) && is(f.Subject, g.Subject) && is(string(f.Kind), string(g.Kind)) &&
		(f.Audience == nil || slices.ContainsFunc(f.Audience, labelled)) && (g.Kind != store.GateApproval || !slices.ContainsFunc(f.Except, labelled)) &&
		is(strings.ToLower(f.Requester), c.Requester) && is(f.Agent, c.Agent) && is(f.Server, c.Server) && is(f.Source, c.Source) &&
		is(f.RunID, c.RunID) && (is(f.Tool, c.Tool) || is(f.Tool, c.ServedName))
}

func TestGateListsAreExactHoweverMatchesAreSpread(t *testing.T) {
	t.Parallel()
	db := storetest.Open(t, storetest.URL(t))
	all := holdMany(t, db)
	for i, f := range []store.GateFilter{
		{}, {Agent: "left"}, {Agent: "absent\x00"}, {Agent: "left", Source: "right-bank"}, {Server: "old"}, {Server: "new"},
		{Requester: "Finance@example.com"}, {Tool: oddName}, {Tool: "left-bank__pay"}, {RunID: "run_1"}, {Kind: store.GateForm, Subject: "left"},
		{Audience: []string{"group:managers"}}, {Audience: []string{"group:finance", "asked:finance@example.com"}, Server: "old"},
		{Audience: []string{"role:admin"}, Except: []string{"asked:support@example.com"}},
		{Audience: []string{"role:admin"}, Except: []string{"asked:support@example.com"}, Server: "old"},
	} {
		for _, status := range []string{"pending", "ended", "any"} {
			f.Pending, f.Ended = status == "pending", status == "ended"
			var want, got []string
			for _, h := range all {
				if h.matches(f) {
					want = append(want, h.gate.ID)
				}
			}
			const limit = 37
			for before := ""; ; before = got[len(got)-1] {
				page, err := db.Gates(t.Context(), store.DefaultWorkspace, f, before, limit)
				require.NoError(t, err)
				require.LessOrEqual(t, len(page), limit)
				for _, g := range page {
					require.Equal(t, g.CallID, string(g.Card))
					got = append(got, g.ID)
				}
				if len(page) < limit {
					break
				}
			}
			require.Equal(t, want, got, fmt.Sprint("filter ", i, ", ", status))
			other, err := db.Gates(t.Context(), "other", f, "", limit)
			require.NoError(t, err)
			require.Empty(t, other)
		}
	}
}
