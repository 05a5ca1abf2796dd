package rest_test

import (
	stdjson "encoding/json"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/apiserver/rest"
)

// A body that the door takes names the same call to any other parser, such as a proxy's, and its arguments keep their bytes.
func FuzzACallBodyMeansOneThing(f *testing.F) {
	for _, body := range []string{
		`{"server":"main","tool":"a__b","arguments":{"n":9007199254740993, "n":1.10},"thread_id":"t","justification":"\u00e9"}`,
		`{"tool":"a","tool":"b"}`, `{"tool":"a","Tool":"b"}`, `{"\u0074ool":"a","tool":"b"}`, `{"arguments":null}`, `{"tool":1}`, `{} {}`, `[]`, `{`,
	} {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		var call rest.CallRequest
		if json.Unmarshal(body, &call, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)) != nil {
			return
		}
		// This parser ignores letter case, and takes the last of repeated fields.
		var other struct {
			Server, Tool, Justification string
			ThreadID                    string `json:"thread_id"`
			Arguments                   stdjson.RawMessage
		}
		require.NoError(t, stdjson.Unmarshal(body, &other))
		require.Equal(t, rest.CallRequest{
			Server: other.Server, Tool: other.Tool, Arguments: jsontext.Value(other.Arguments), ThreadID: other.ThreadID, Justification: other.Justification,
		}, call)
	})
}
