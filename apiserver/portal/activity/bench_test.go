package activity_test

import (
	"net/http"
	"testing"

	"github.com/holdpoint/holdpoint/internal/store/storetest"
)

// BenchmarkMillionEvents reads the pages of a journal that has a million events in the last 30 days.
// Of each hundred, 95 are copies of a real allowed call, one of a denied call, and four of a held call's events.
func BenchmarkMillionEvents(b *testing.B) {
	w := start(b)
	allowed, denied, held := w.call("look", 0), w.call("erase", 0), w.decided("refund", 0, `{"decision":"approve"}`)
	w.Journal.Flush()
	storetest.Exec(b, w.Options.DatabaseURL, `WITH real AS MATERIALIZED (
			SELECT journal.*, row_number() OVER () AS slot FROM journal, generate_series(1, 95) copy
			WHERE call_id = $1 OR copy = 1 AND call_id IN ($2, $3))
		INSERT INTO journal
		SELECT workspace, 'evt_' || lpad(to_hex((extract(epoch FROM now()) * 1000)::bigint - (n * 100 + slot) * 2500), 12, '0') || '0',
			kind, outcome, reason, requester, agent, server, source, tool, call_id || n || '_' || slot, approval_id, record
		FROM generate_series(9999, 0, -1) n, real ORDER BY 2`, allowed.ID, denied.ID, held.ID)
	storetest.Exec(b, w.Options.DatabaseURL, `VACUUM ANALYZE journal`)

	member := w.Session(support)
	for _, path := range []string{
		"/activity", "/activity?kind=decision&outcome=hold", "/activity?kind=change", "/activity?gates=true", "/activity?tool=absent",
		"/activity/calls/" + held.ID, "/activity/charts", "/activity/charts?period=month", "/approvals",
	} {
		b.Run("admin"+path, func(b *testing.B) {
			for b.Loop() {
				w.admin.Get(path).Want(http.StatusOK)
			}
		})
	}
	b.Run("member/activity/charts?period=month", func(b *testing.B) {
		for b.Loop() {
			member.Get("/activity/charts?period=month").Want(http.StatusOK)
		}
	})
}
