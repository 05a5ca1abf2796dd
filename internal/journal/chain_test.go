package journal_test

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/identity"
	"github.com/holdpoint/holdpoint/internal/journal"
	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
)

const workspace = store.DefaultWorkspace

// sealedJournal has three seals of three events each, with a checkpoint taken after each.
func sealedJournal(t *testing.T) (url string, db *store.Store, chain *journal.Chain, checkpoints []*journal.Checkpoint) {
	t.Helper()
	url = storetest.URL(t)
	db = storetest.Open(t, url)
	chain = journal.NewChain(db)
	for range 3 {
		time.Sleep(2 * time.Millisecond) // ids hold milliseconds
		for range 3 {
			require.NoError(t, db.Journal(t.Context(), journal.Change(identity.DataDir(workspace), "create", "key", "k")))
		}
		checkpoint, err := chain.Checkpoint(t.Context(), workspace)
		require.NoError(t, err)
		checkpoints = append(checkpoints, checkpoint)
	}
	return url, db, chain, checkpoints
}

func findings(t *testing.T, chain *journal.Chain, checkpoint *journal.Checkpoint) string {
	t.Helper()
	report, err := chain.Verify(t.Context(), workspace, checkpoint)
	require.NoError(t, err)
	return strings.Join(report.Findings, "\n")
}

func TestVerifyFindsTamperingBeforeAndAfterRetention(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ sql, finding string }{
		"changed record": {`UPDATE journal SET record = record || '\x00' WHERE seq = 5`, "was changed"},
		"changed column": {`UPDATE journal SET requester = 'other' WHERE seq = 5`, "was changed"},
		"removed":        {`DELETE FROM journal WHERE seq = 5`, "1 of the events under seal 2"},
		"reordered":      {`UPDATE journal SET seq = 9 - seq WHERE seq IN (4, 5)`, "were reordered"},
		"backdated": {`INSERT INTO journal SELECT workspace, id || 'x', kind, outcome, reason, requester, agent, server, source,
			tool, call_id, approval_id, record, -1 FROM journal WHERE seq = 5`, "was changed or added"},
		"removed with its seal": {`WITH s AS (DELETE FROM journal_seals WHERE n = 2) DELETE FROM journal WHERE seq BETWEEN 4 AND 6`, "seals 2 to 2 were removed"},
		"removed start":         {`WITH s AS (DELETE FROM journal_seals WHERE n = 1) DELETE FROM journal WHERE seq <= 3`, "seals 1 to 1 were removed"},
		"forged trim": {`WITH s AS (DELETE FROM journal_seals WHERE n = 1), e AS (DELETE FROM journal WHERE seq <= 6)
			UPDATE journal_seals SET trimmed = true, hints = '' WHERE n = 2`, "seal 2 was changed"},
		"removed end": {`WITH s AS (DELETE FROM journal_seals WHERE n = 3) DELETE FROM journal WHERE seq > 6`, "its end was removed"},
	} {
		for _, trimmed := range []bool{false, true} {
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				url, _, chain, checkpoints := sealedJournal(t)
				if trimmed {
					require.NoError(t, chain.Trim(t.Context(), workspace, checkpoints[0].At.Add(time.Millisecond)))
					require.Len(t, storetest.Strings(t, url, `SELECT id FROM journal`), 6)
				}
				require.Empty(t, findings(t, chain, checkpoints[0]))
				require.Empty(t, findings(t, chain, checkpoints[2]))
				storetest.Exec(t, url, c.sql)
				require.Contains(t, findings(t, chain, checkpoints[2]), c.finding)
			})
		}
	}
}

func TestCheckpointFindsAChainThatWasRebuilt(t *testing.T) {
	t.Parallel()
	url, _, chain, checkpoints := sealedJournal(t)
	storetest.Exec(t, url, `WITH s AS (DELETE FROM journal_seals WHERE n = 3) UPDATE journal SET requester = 'other' WHERE seq = 8`)
	require.Contains(t, findings(t, chain, checkpoints[2]), "not the one that the checkpoint was taken of")
}

func TestEventThatCommitsLateIsSealedInItsPlace(t *testing.T) {
	t.Parallel()
	_, db, chain, _ := sealedJournal(t)
	event := func(q *store.Queries) error {
		return q.Journal(t.Context(), journal.Change(identity.DataDir(workspace), "create", "key", "k"))
	}
	sealed := make(chan error)
	require.NoError(t, db.Tx(t.Context(), func(slow *store.Queries) error {
		require.NoError(t, event(slow))
		require.NoError(t, event(&db.Queries))
		go func() {
			_, err := chain.Checkpoint(t.Context(), workspace)
			sealed <- err
		}()
		time.Sleep(200 * time.Millisecond) // a sealer that did not wait would be done by now
		return nil
	}))
	require.NoError(t, <-sealed)
	require.Empty(t, findings(t, chain, nil))
}
