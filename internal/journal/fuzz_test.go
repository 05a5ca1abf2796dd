package journal

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	holdpointv1 "github.com/holdpoint/holdpoint/proto/holdpoint/v1"
)

// Whatever a crash leaves after them in the file, events that were spooled come back, and the spool empties.
func FuzzSpooledEventsOutliveATornEnd(f *testing.F) {
	for _, torn := range []string{"", "\x05\x0a\x03", "\x00\x00\x00", "\xff\xff\xff\xff\xff\xff\xff\xff\xff\x01", "\x02\x0a\x00"} {
		f.Add("first,,third", []byte(torn))
	}
	f.Fuzz(func(t *testing.T, list string, torn []byte) {
		s, messages := &spool{dir: t.TempDir()}, strings.Split(strings.ToValidUTF8(list, "?"), ",")
		var records []*holdpointv1.JournalRecord
		for _, message := range messages {
			records = append(records, &holdpointv1.JournalRecord{Event: &holdpointv1.Event{Message: message}})
		}
		require.NoError(t, s.append(records))
		path, err := s.oldest()
		require.NoError(t, err)
		whole, err := os.ReadFile(path)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, append(whole, torn...), 0o600))

		var drained []string
		keep := func(records []*holdpointv1.JournalRecord) error {
			for _, record := range records {
				drained = append(drained, record.Event.Message)
			}
			return nil
		}
		_, err = s.drain(keep)
		require.NoError(t, err)
		require.GreaterOrEqual(t, len(drained), len(messages))
		require.Equal(t, messages, drained[:len(messages)])
		more, err := s.drain(keep)
		require.NoError(t, err)
		require.False(t, more)
	})
}
