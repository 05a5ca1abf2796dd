package runs_test

import (
	"encoding/hex"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/secret"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
	"github.com/holdpoint/holdpoint/runs"
)

// payHeld pays for each item, and the payment of a negative one is held.
const payHeld = `output: "=steps.each.map(paid, paid.n)", nodes: [{id: each, for_each: {items: "=input.items", concurrency: 2,
	nodes: [{id: pay, tool: shop__pay, arguments: "=item < 0 ? {'n': item, 'big': 1} : {'n': item, 'small': 1}"}]}}]`

// approve approves the payment for an item, once it is among count that wait.
func (w *world) approve(item, count int) {
	w.tb.Helper()
	until(w.tb, "the payment's gate", func() bool {
		pending := w.finance.Pending()
		for _, g := range pending {
			if len(pending) == count && string(g.Preview) == fmt.Sprintf(`{"big":1,"n":%d}`, item) {
				w.finance.Approve(g.ID)
				return true
			}
		}
		return false
	})
}

func TestALoopThatWakesReadsNeitherItsPastNorItsWholeList(t *testing.T) {
	t.Parallel()
	w := start(t, payHeld)
	id := w.begin(`{"items":[-1,2,3,-4,5,-6,7]}`)
	until(t, "two items to be stored as finished", func() bool {
		return len(storetest.Strings(t, w.Options.DatabaseURL, `SELECT last FROM run_items WHERE last IS NOT NULL`)) == 2
	})
	require.Len(t, w.sent(), 2, "an item that waits keeps its place")

	// What cannot be decrypted fails any pass that reads it.
	storetest.Exec(t, w.Options.DatabaseURL, `UPDATE run_items SET item = item || '\x00' WHERE last IS NOT NULL`)
	storetest.Exec(t, w.Options.DatabaseURL, `UPDATE runs SET input = input || '\x00'`)
	w.approve(-4, 2)
	w.approve(-6, 2)
	until(t, "all but the first payment", func() bool { return len(w.sent()) == 6 })
	storetest.Exec(t, w.Options.DatabaseURL, `UPDATE runs SET input = substr(input, 1, length(input) - 1)`)
	w.approve(-1, 1)
	require.Equal(t, `[-1,2,3,-4,5,-6,7]`, string(w.ends(w.support, id, store.RunSucceeded).Output))
	require.Len(t, w.sent(), 7)
}

func TestALoopWhoseItemsAreStoredAsOneListGoesOn(t *testing.T) {
	t.Parallel()
	w := start(t, payHeld)
	id := w.begin(`{"items":[1,-2,-3,4]}`)
	until(t, "two gates", func() bool { return len(w.finance.Pending()) == 2 })
	w.Stop()
	ring := storetest.Strings(t, w.Options.DatabaseURL, `SELECT encode(wrapped, 'hex') FROM key_rings`)
	wrapped, err := hex.DecodeString(ring[0])
	require.NoError(t, err)
	box, err := secret.Unwrap(w.Options.EncryptionKey, wrapped)
	require.NoError(t, err)
	storetest.Exec(t, w.Options.DatabaseURL, `DELETE FROM run_items`)
	storetest.Exec(t, w.Options.DatabaseURL, `UPDATE run_steps SET has_items = false, items = $1 WHERE path = 'each'`,
		box.Seal(id+" each items", []byte(`[1,-2,-3,40]`)))
	w.Holdpoint = w.Replica()
	w.finance = w.finance.On(w.Holdpoint)
	w.approve(-2, 2)
	w.approve(-3, 1)
	require.Equal(t, `[1,-2,-3,40]`, string(w.ends(w.support.On(w.Holdpoint), id, store.RunSucceeded).Output))
	require.Len(t, w.sent(), 4)
}

func TestStepsAreCountedAcrossPasses(t *testing.T) {
	t.Parallel()
	w := start(t, payHeld)
	id := w.begin(`{"items":[1,-2,-3,4,5]}`)
	until(t, "the count", func() bool {
		return storetest.Strings(t, w.Options.DatabaseURL, `SELECT steps::text FROM runs`)[0] == "4"
	})
	storetest.Exec(t, w.Options.DatabaseURL, `UPDATE runs SET steps = 99999`)
	w.approve(-2, 2)
	require.Equal(t, runs.ReasonTooLarge, w.ends(w.support, id, store.RunFailed).Reason)
	require.Len(t, w.sent(), 3)
}
