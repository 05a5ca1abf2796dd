package mcpsource

import (
	"bytes"
	"net/http"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/net/http/httpguts"

	"github.com/holdpoint/holdpoint/internal/mcpwire"
)

// mirrorArguments copies into Mcp-Param headers the arguments that the schema marks with x-mcp-header.
// A mark that cannot be followed is left out, and the server then says what it misses.
func mirrorArguments(header http.Header, schema, value jsontext.Value) {
	if !bytes.Contains(schema, []byte(`"x-mcp-header"`)) {
		return
	}
	var s struct {
		Header     string         `json:"x-mcp-header"`
		Properties mcpwire.Object `json:"properties"`
	}
	if json.Unmarshal(schema, &s) != nil {
		return
	}

	text := string(value)
	switch value.Kind() {
	case '{':
		var members mcpwire.Object
		if json.Unmarshal(value, &members) == nil {
			for name, property := range s.Properties {
				mirrorArguments(header, property, members[name])
			}
		}
		return
	case '"':
		if json.Unmarshal(value, &text) != nil {
			return
		}
	case '0', 't', 'f':
	default:
		return
	}
	if httpguts.ValidHeaderFieldName(s.Header) {
		header.Set("Mcp-Param-"+s.Header, mcpwire.HeaderValue(text))
	}
}
