package store_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/store"
	"github.com/holdpoint/holdpoint/internal/store/storetest"
	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

func TestAPipelineCommitsWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	errStop := errors.New("stop")
	cases := map[string]struct {
		// then follows one write of record.
		then   func(t *testing.T, q *store.Queries, record *holdpointv1.JournalRecord) error
		failed func(error) bool
	}{
		"a read sees the write before it": {func(t *testing.T, q *store.Queries, _ *holdpointv1.JournalRecord) error {
			seq, err := q.NewestSeq(t.Context(), "default")
			require.Positive(t, seq)
			return err
		}, nil},
		"a read that finds nothing is no failure": {func(t *testing.T, q *store.Queries, _ *holdpointv1.JournalRecord) error {
			_, err := q.Call(t.Context(), "call_none")
			require.ErrorIs(t, err, store.ErrNotFound)
			return nil
		}, nil},
		"the last write is refused": {func(t *testing.T, q *store.Queries, record *holdpointv1.JournalRecord) error {
			return q.Append(t.Context(), record)
		}, store.IsDuplicate},
		"a refusal is ignored": {func(t *testing.T, q *store.Queries, record *holdpointv1.JournalRecord) error {
			_ = q.Append(t.Context(), record)
			_, err := q.Call(t.Context(), "call_none")
			require.True(t, store.IsDuplicate(err), "a read reports the write that failed before it")
			return nil
		}, store.IsDuplicate},
		"policy has moved": {func(t *testing.T, q *store.Queries, _ *holdpointv1.JournalRecord) error {
			_ = q.PinPolicy(t.Context(), "default", -1)
			return q.Journal(t.Context(), &holdpointv1.Event{Workspace: "default", Kind: "decision"})
		}, func(err error) bool { return errors.Is(err, store.ErrPolicyMoved) }},
		"the work gives up after a read": {func(t *testing.T, q *store.Queries, _ *holdpointv1.JournalRecord) error {
			_, err := q.NewestSeq(t.Context(), "default")
			require.NoError(t, err)
			return errStop
		}, func(err error) bool { return errors.Is(err, errStop) }},
	}
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := storetest.Open(t, storetest.URL(t))
			err := s.Pipeline(t.Context(), func(q *store.Queries) error {
				record := q.Record(&holdpointv1.Event{Workspace: "default", Kind: "decision"}, nil)
				require.NoError(t, q.Append(t.Context(), record))
				return c.then(t, q, record)
			})
			written, readErr := s.Records(t.Context(), "default", store.JournalFilter{}, "", 10)
			require.NoError(t, readErr)
			if c.failed == nil {
				require.NoError(t, err)
				require.Len(t, written, 1)
				return
			}
			require.True(t, c.failed(err), err)
			require.NotErrorIs(t, err, store.ErrCommitLost)
			require.Empty(t, written)
		})
	}
}
