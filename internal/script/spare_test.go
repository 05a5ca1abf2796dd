package script

import (
	"testing"

	"github.com/stretchr/testify/require"
)

// This test is not parallel, so the spare is its own.
func TestASpareRunsOneScriptAndADeadOneNone(t *testing.T) { //nolint:paralleltest // See above.
	run := func() {
		t.Helper()
		outcome, err := Run(t.Context(), Job{Source: `const seen = typeof left; globalThis.left = 1; return seen`})
		require.NoError(t, err)
		require.Nil(t, outcome.Error)
		require.Equal(t, `"undefined"`, string(outcome.Result))
	}
	run()
	for _, dead := range []bool{false, true} {
		spare := <-spares
		if dead {
			spare.stop()
		}
		offered := make(chan struct{})
		go func() {
			spares <- spare
			close(offered)
		}()
		for taken := false; !taken; {
			run()
			select {
			case <-offered:
				taken = true
			default:
			}
		}
		<-spare.ctx.Done()
		run()
	}
}
