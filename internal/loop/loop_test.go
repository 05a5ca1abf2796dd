package loop_test

import (
	"context"
	"errors"
	"log"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/loop"
)

// Not parallel: it reads the process's log.
func TestARunOfFailuresIsLoggedOnce(t *testing.T) {
	var logged strings.Builder
	defer log.SetOutput(log.Writer())
	log.SetOutput(&logged)
	outcomes := []error{errors.New("first"), errors.New("second"), nil, errors.New("third"), nil}
	loop.Until(t.Context(), 0, "it is down", func() (bool, error) {
		err := outcomes[0]
		outcomes = outcomes[1:]
		return len(outcomes) == 0, err
	})
	require.Regexp(t, `^.*it is down error=first\n.*it is down error=third\n$`, logged.String())
}

func TestEveryKeepsItsPeriodUntilTheContextEnds(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithTimeout(t.Context(), 35*time.Second)
		defer cancel()
		start := time.Now()
		var at []float64
		loop.Every(ctx, 10*time.Second, "", func(ctx context.Context) error {
			at = append(at, time.Since(start).Seconds())
			require.True(t, loop.Sleep(ctx, 3*time.Second))
			return nil
		})
		require.Equal(t, []float64{10, 20, 30}, at)
		require.False(t, loop.Sleep(ctx, time.Hour))
	})
}
