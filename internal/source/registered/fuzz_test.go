package registered

import (
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/source"
)

// An argument arrives whole in each place that the template gives it, and changes nothing around it. Nothing is sent.
func FuzzAnArgumentFillsOnlyItsPlace(f *testing.F) {
	for _, value := range []string{"plain", "a/b?c=d&e#f", "..", "%2e%2e", "{{v}}", "x\r\nY: z", `","admin":true`, "@example.org", "é +", ""} {
		f.Add(value)
	}
	template := &Request{
		URL: "https://api.example.com/items/{{v}}/notes?a={{ v }}", Query: map[string]string{"b": "<{{v}}>"},
		Body: jsontext.Value(`{"whole":"{{v}}","part":"<{{v}}>"}`), Headers: map[string]string{"X-Note": "<{{v}}>"},
	}
	f.Fuzz(func(t *testing.T, value string) {
		arguments, err := json.Marshal(map[string]string{"v": value})
		if err != nil {
			return
		}
		request, err := template.build(arguments)
		if err != nil {
			require.ErrorIs(t, err, source.ErrNotSent)
			return
		}
		address, err := url.Parse(request.URL)
		require.NoError(t, err)
		require.Equal(t, "api.example.com", address.Host)
		require.Equal(t, "/items/"+value+"/notes", address.Path)
		require.Equal(t, 3, strings.Count(address.EscapedPath(), "/"))
		require.NotContains(t, []string{"", ".", ".."}, value)
		require.Equal(t, url.Values{"a": {value}, "b": {"<" + value + ">"}}, address.Query())
		require.False(t, strings.ContainsAny(request.Header.Get("X-Note"), "\r\n\x00"))

		var body map[string]string
		require.NoError(t, json.Unmarshal(request.Body, &body))
		require.Equal(t, map[string]string{"whole": value, "part": "<" + value + ">"}, body)
	})
}

// Any body template gives valid JSON or a refusal.
func FuzzABodyTemplateGivesJSON(f *testing.F) {
	for _, body := range []string{`{"a":"{{a}}","b":["{{gone}}","{{o.k}} {{"],"{{a}}":{"c":"{{gone}}"}}`, `"{{o}}"`, `[[],{}]`, `1.10`} {
		f.Add([]byte(body))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		if !jsontext.Value(body).IsValid() {
			return
		}
		request, err := (&Request{URL: "https://api.example.com", Body: body}).build([]byte(`{"a":"\"","o":{"k":[null]}}`))
		if err != nil {
			require.ErrorIs(t, err, source.ErrNotSent)
			return
		}
		require.True(t, len(request.Body) == 0 || jsontext.Value(request.Body).IsValid(), "%s", request.Body)
	})
}
