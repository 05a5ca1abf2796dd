package policy_test

import (
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/policy"
)

func TestPreviewHidesByKey(t *testing.T) {
	t.Parallel()
	for key := range strings.FieldsSeq("password Secret access_token api_key API-KEY oauth credentials bearer Set-Cookie sessionId jwt private.key") {
		shown, err := policy.Preview(jsontext.Value(`{"id":9007199254740993,"price":10.10,"a":[{"` + key + `":{"v":1}}]}`))
		require.NoError(t, err)
		require.Equal(t, `{"id":9007199254740993,"price":10.10,"a":[{"`+key+`":"[hidden]"}]}`, string(shown.JSON))
		require.Equal(t, []string{"a.0." + strings.ReplaceAll(key, ".", `\.`)}, shown.Hidden)
	}
	shown, err := policy.Preview(jsontext.Value(`{"env":[{"name":"DB_PASSWORD","value":"x"},{"name":"PORT","value":"1"}]}`))
	require.NoError(t, err)
	require.Equal(t, []string{"env.0.value"}, shown.Hidden)
}

func TestPreviewHidesByLookAndLeavesTheRest(t *testing.T) {
	t.Parallel()
	run := strings.Repeat("aB3", 12)
	begin, end := "-----BEGIN RSA PRIVATE "+"KEY-----", "-----END RSA PRIVATE KEY-----"
	for value, want := range map[string]string{
		"postgres://app:p@ss@db.example.com/x":    "postgres://app:[hidden]@db.example.com/x",
		"curl -H 'Authorization: Bearer " + run:   "curl -H 'Authorization: Bearer [hidden]",
		"ghp_" + run + " && rm -rf /srv":          "[hidden] && rm -rf /srv",
		"eyJ" + run + "." + run + "." + run:       "[hidden]",
		"https://example.com/?token=abc&all=1":    "https://example.com/?token=[hidden]&all=1",
		`{"password": "hunter2"}`:                 `{"password": "[hidden]"}`,
		begin + "\n" + run + "\nab==\n" + end:     begin + "[hidden]",
		begin + "\nrm -rf /srv\n" + end:           begin + "[hidden]\nrm -rf /srv\n" + end,
		"token=$(rm -rf /srv)":                    "token=$(rm -rf /srv)",
		"https://example.com:8443/a@b task-12345": "https://example.com:8443/a@b task-12345",
	} {
		shown, err := policy.Preview(jsontext.Value(`{"v":` + strconv.Quote(value) + `}`))
		require.NoError(t, err)
		require.Equal(t, `{"v":`+strconv.Quote(want)+`}`, string(shown.JSON))
		require.Equal(t, value != want, len(shown.Hidden) == 1)
	}
}

func TestPreviewCutsAndSaysSo(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("é", 495) + " sk-" + strings.Repeat("Z", 40) + " tail"
	arguments := jsontext.Value(`{"text":"` + long + `","list":[` + strings.Repeat("1,", 59) + `2]}`)
	shown, err := policy.Preview(arguments)
	require.NoError(t, err)
	require.Equal(t, []string{"text", "list"}, shown.Cut)
	require.Contains(t, string(shown.JSON), `… (544 characters in all)"`)
	require.Contains(t, string(shown.JSON), `1,"… 10 more items"]`)
	require.NotRegexp(t, "Z|tail", string(shown.JSON))

	whole, err := policy.PreviewUncut(arguments)
	require.NoError(t, err)
	require.Empty(t, whole.Cut)
	require.Contains(t, string(whole.JSON), ` [hidden] tail"`)
	require.Contains(t, string(whole.JSON), `1,2]`)
}

func TestPreviewShowsInvisibleCharacters(t *testing.T) {
	t.Parallel()
	shown, err := policy.Preview(jsontext.Value(`{"a":"x\u202ey\u00a0\r\u001b\udb40\udc41\ufe0f\u3164","b\u200b":1,"b⟨U+200B⟩":2,"c":"日本 é\n\t"}`))
	require.NoError(t, err)
	require.JSONEq(t, `{"a":"x⟨U+202E⟩y⟨U+00A0⟩⟨U+000D⟩⟨U+001B⟩⟨U+E0041⟩⟨U+FE0F⟩⟨U+3164⟩","b⟨U+200B⟩":1,"b⟨U+27E8⟩U+200B⟩":2,"c":"日本 é\n\t"}`, string(shown.JSON))
	require.Len(t, shown.Invisible, 3)
}

func TestEdits(t *testing.T) {
	t.Parallel()
	before := jsontext.Value(`{"id": 9007199254740993, "keep": { "s": "\u00e9" }, "o": {"a": 1, "b": 2}, "gone": 1, "l": [1, 2], "n": 5}`)
	after, err := policy.MergePatch(before, jsontext.Value(`{"o":{"a":null,"c":10.10},"gone":null,"never":null,"l":[1,3],"n":{"x":null},"new":{"y":null,"z":[null]}}`))
	require.NoError(t, err)
	require.Equal(t, `{"id":9007199254740993,"keep":{ "s": "\u00e9" },"o":{"b":2,"c":10.10},"l":[1,3],"n":{},"new":{"z":[null]}}`, string(after)) //nolint:testifylint // The bytes matter.
	changed, err := policy.Diff(before, after)
	require.NoError(t, err)
	require.Equal(t, []string{"gone", "l.1", "n", "new", "o.a", "o.c"}, changed)

	for _, patch := range []string{`[]`, `{"a":1,"a":2}`, `{`} {
		_, err := policy.MergePatch(before, jsontext.Value(patch))
		require.Error(t, err, patch)
	}
}
