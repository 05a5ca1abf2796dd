package activity

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/store"
)

func TestWaitsLeaveOutLapsesAndRules(t *testing.T) {
	t.Parallel()
	ch := new(charts)
	ch.tally([]*store.Answers{
		{Seconds: 0, Approved: 1}, {Seconds: 10, Approved: 3, Denied: 1}, {Seconds: 600, Lapsed: 20},
		{Seconds: 3600, Denied: 4}, {Seconds: 3 * 86400, Approved: 1}, {Rule: "refunds", Approved: 5, Denied: 5, Lapsed: 20},
	})
	require.Equal(t, []int{1, 4, 0, 0, 4, 1}, ch.waitCounts())
	require.Equal(t, 20, ch.lapsed)
	require.Equal(t, []string{"under a second", "10 seconds", "1 hour", "3 days"},
		[]string{ch.percentile(10), ch.percentile(50), ch.percentile(90), ch.percentile(91)})
}
