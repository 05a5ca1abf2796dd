package mcpwire_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
)

func FuzzAMessageIsWrittenOnOneLineAndReadsBack(f *testing.F) {
	for _, message := range []string{
		`{"jsonrpc":"2.0","id":9007199254740993,"method":"tools/call","params":{"a":1.10,"a":2}}`,
		"{\"id\":\"x\",\r\n\"result\":{\n\"text\":\"a\\nb\xff\"}}", `{"id":null,"error":{"code":-32600,"message":"no","data":[1]}}`, `null`, `[`,
	} {
		f.Add([]byte(message))
	}
	oneLine := strings.NewReplacer("\r", " ", "\n", " ").Replace
	f.Fuzz(func(t *testing.T, data []byte) {
		m, err := mcpwire.Parse(data)
		if err != nil {
			return
		}
		line := m.Encode()
		require.False(t, bytes.ContainsAny(line, "\r\n"))
		again, err := mcpwire.Parse(line)
		require.NoError(t, err)
		require.Equal(t, m.Method, again.Method)
		require.Equal(t, oneLine(string(m.ID)), string(again.ID))
		require.Equal(t, oneLine(string(m.Params)), string(again.Params))
		require.Equal(t, oneLine(string(m.Result)), string(again.Result))
		require.Equal(t, m.Error == nil, again.Error == nil)
	})
}

func eventsOf(t *testing.T, stream io.Reader) (events []string) {
	t.Helper()
	var replies mcpwire.Replies
	replies.Start(&http.Response{Header: http.Header{"Content-Type": {"text/event-stream"}}, Body: io.NopCloser(stream)})
	for {
		data, err := replies.Next()
		if err != nil {
			require.ErrorIs(t, err, io.EOF)
			return events
		}
		events = append(events, string(data))
	}
}

// However a stream arrives and ends its lines it has the same events, and one that breaks off never yields half of one.
func FuzzAnEventIsWholeOrAbsent(f *testing.F) {
	for _, stream := range []string{
		"data: {}\n\n", "id: 1\r\ndata: {\r\ndata:}\r\n\r\n: ping\n\nretry: 5\ndata: 2\n\n", "data\n\ndata: x", "data: a\n\r\rdata: b\n\n",
		"data: 1\r\rdata: 2\r\r", "data: 12\n\r0", "data: " + strings.Repeat("x", 5000) + "\n\n",
	} {
		f.Add(stream, uint(9))
	}
	f.Fuzz(func(t *testing.T, stream string, cut uint) {
		whole := eventsOf(t, strings.NewReader(stream))
		require.Equal(t, whole, eventsOf(t, iotest.OneByteReader(strings.NewReader(stream))))
		lineFeeds := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream)
		require.Equal(t, whole, eventsOf(t, strings.NewReader(lineFeeds)))
		part := eventsOf(t, strings.NewReader(stream[:cut%uint(len(stream)+1)]))
		require.LessOrEqual(t, len(part), len(whole))
		for i, event := range part {
			require.Equal(t, whole[i], event)
		}
	})
}
