package mcpwire_test

import (
	"bufio"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
)

func TestAStreamIsReadWhateverItsLineEndsAndChunks(t *testing.T) {
	t.Parallel()
	const stream = ": hello\n\nid: 1\nretry: 20\ndata:\n\nevent: message\nid: 2\ndata: {\"a\":\ndata:1}\n\nid: 3\ndata: {\"cut"
	for _, lineEnd := range []string{"\n", "\r\n"} {
		var replies mcpwire.Replies
		replies.Start(&http.Response{
			Header: http.Header{"Content-Type": {"text/event-stream; charset=utf-8"}},
			Body:   io.NopCloser(iotest.OneByteReader(strings.NewReader(strings.ReplaceAll(stream, "\n", lineEnd)))),
		})
		data, err := replies.Next()
		require.NoError(t, err)
		require.JSONEq(t, `{"a":1}`, string(data))

		_, err = replies.Next()
		require.ErrorIs(t, err, io.EOF)
		require.Equal(t, "2", replies.LastEventID, "half an event must be sent again")
		require.Equal(t, 20*time.Millisecond, replies.Retry)
	}
}

func TestAnOversizedLineLeavesItsEndsAndTheNextLine(t *testing.T) {
	t.Parallel()
	lines := bufio.NewReader(strings.NewReader("first" + strings.Repeat("x", 2*mcpwire.MaxMessage) + "last\nnext"))
	line, err := mcpwire.ReadLine(lines)
	require.ErrorIs(t, err, mcpwire.ErrTooLarge)
	require.Regexp(t, `^firstx{1,300}last$`, string(line))

	line, err = mcpwire.ReadLine(lines)
	require.NoError(t, err)
	require.Equal(t, "next", string(line))
}

func TestAMessageIsWrittenOnOneLineAndLeavesItsPartsAlone(t *testing.T) {
	t.Parallel()
	const params = "{\r\n\"text\": \"a\\nb\",\n\"n\": 1.10}"
	m := &mcpwire.Message{Method: "m", Params: []byte(params)}
	require.Equal(t, `{"jsonrpc":"2.0","method":"m","params":{  "text": "a\nb", "n": 1.10}}`, string(m.Encode())) //nolint:testifylint // The bytes matter.
	require.Equal(t, params, string(m.Params))
}
