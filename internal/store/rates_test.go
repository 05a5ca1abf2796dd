package store_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
)

func TestARateIsExactWhenReplicasCountInBatches(t *testing.T) {
	t.Parallel()
	url := storetest.URL(t)
	replicas := []*store.Store{storetest.Open(t, url), storetest.Open(t, url)}
	rush := func(counter string, limit, calls int) int {
		var taken atomic.Int32
		var group errgroup.Group
		for i := range calls {
			group.Go(func() error {
				fits, err := replicas[i%2].TakeRate(t.Context(), counter, limit, time.Hour)
				if fits {
					taken.Add(1)
				}
				return err
			})
		}
		require.NoError(t, group.Wait())
		return int(taken.Load())
	}

	require.Equal(t, 1, rush("one", 1, 100))
	require.Equal(t, 30, rush("wide", 37, 30))
	require.Equal(t, 7, rush("wide", 37, 200))
	require.Zero(t, rush("wide", 37, 50))

	storetest.Exec(t, url, `UPDATE rate_hits SET expires_at = now() WHERE n BETWEEN 1 AND 11`)
	require.Equal(t, 11, rush("wide", 37, 200), "the window slides by the hits that have expired")
	storetest.Exec(t, url, `UPDATE rate_hits SET expires_at = now()`)
	require.Equal(t, 37, rush("wide", 37, 200))
}
