package schemaform

import (
	"flag"
	"net/url"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/holdpoint/holdpoint/apiserver/portal/ui"
	"github.com/holdpoint/holdpoint/policy"
)

// TestMain seeds the property. A -rapid.seed on the command line still wins.
func TestMain(m *testing.M) {
	if err := flag.Set("rapid.seed", "1"); err != nil {
		panic(err)
	}
	m.Run()
}

const schema = `{"required":["count"],"properties":{
	"count":{"type":"integer"},"price":{"type":["number","null"],"default":10.10},"name":{"type":"string"},
	"size":{"oneOf":[{"const":"s","title":"Small"},{"const":2}]},"use_auth":{"type":"boolean"},
	"tags":{"type":"array"},"credentials":{"type":"object"},"anything":true}}`

func TestFormPutsValuesIntoTheSchemasTypes(t *testing.T) {
	t.Parallel()
	form := New("f", jsontext.Value(schema))
	require.Equal(t, "10.10", form.fields[1].text)
	form.Fill(url.Values{
		"value.count": {" 9007199254740993 "}, "value.price": {"10.10"}, "value.name": {"007"}, "value.size": {"2"},
		"value.use_auth": {"false"}, "value.tags": {"[1.0]"}, "value.unasked": {"1"},
	})
	values, err := form.Values()
	require.NoError(t, err)
	require.Equal(t, `{"count":9007199254740993,"name":"007","price":10.10,"size":2,"tags":[1.0],"use_auth":false}`, string(values)) //nolint:testifylint // JSONEq would round the digits.

	for _, bad := range []string{"", "1,000", `"1"`, `1,"name":"x"`, "1 2", "NaN"} {
		form := New("f", jsontext.Value(schema))
		form.Fill(url.Values{"value.count": {bad}})
		_, err := form.Values()
		require.ErrorIs(t, err, ErrFields, bad)
		require.Error(t, form.fields[0].problem, bad)
	}
}

func TestAFieldOfAnyTypeTakesTextOrJSON(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]string{"ship it": `"ship it"`, "true": "true", "1.10": "1.10", `["a"]`: `["a"]`, `["a"`: "", `{a: 1}`: ""} {
		form := New("f", jsontext.Value(schema))
		form.Fill(url.Values{"value.count": {"1"}, "value.anything": {typed}})
		values, err := form.Values()
		if want == "" {
			require.ErrorIs(t, err, ErrFields, typed)
			continue
		}
		require.NoError(t, err)
		require.Contains(t, string(values), `{"anything":`+want+`,`)
	}
}

func TestJSONIsTypedIntoATextArea(t *testing.T) {
	t.Parallel()
	var page strings.Builder
	require.NoError(t, New("f", jsontext.Value(schema)).Fields().Render(t.Context(), &page))
	for name, element := range map[string]string{"anything": "textarea", "tags": "textarea", "name": "input", "count": "input"} {
		require.Regexp(t, `<`+element+`[^>]* name="value\.`+name+`"`, page.String())
	}
}

func editorOf(t require.TestingT, arguments string) *Editor {
	shown, err := policy.Preview(jsontext.Value(arguments))
	require.NoError(t, err)
	return NewEditor("e", jsontext.Value(schema), shown)
}

// untouched returns what a browser posts for an editor in which nothing was changed.
func untouched(e *Editor) url.Values {
	posted := url.Values{}
	for _, f := range e.fields {
		posted.Set(valuePrefix+f.path, f.text)
		posted.Set(wasPrefix+f.path, ui.Digest(f.initial))
	}
	return posted
}

func TestPatchNamesOnlyWhatWasChanged(t *testing.T) {
	t.Parallel()
	const arguments = `{"count":1,"name":"x","a.b":{"c":1.0,"token":"t"},"use_auth":true,"credentials":{"k":1},"tags":["x"],"note":null}`
	for _, c := range []struct{ name, text, want string }{
		{"value.count", "2", `{"count":2}`},
		{"value.name", "", `{"name":""}`},
		{"remove.name", "on", `{"name":null}`},
		{`value.a\.b.c`, "1.00", `{"a.b":{"c":1.00}}`},
		{`value.a\.b.token`, "new", `{"a.b":{"token":"new"}}`},
		{"value.use_auth", "false", `{"use_auth":false}`},
		{"value.price", "0.10", `{"price":0.10}`},
		{"value.tags", `[null,{"a":null}]`, `{"tags":[null,{"a":null}]}`},
		{"value.count", "", ""},
		{"value.tags", "null", ""},
		{"value.note", `{"a":{"b":null}}`, ""},
		{"value.credentials", `{"other":2}`, ""},
		{"value.gone", "1", ""},
	} {
		e := editorOf(t, arguments)
		posted := untouched(e)
		posted.Set(c.name, c.text)
		e.Fill(posted)
		patch, err := e.Patch()
		require.Equal(t, c.want, string(patch), c.name)
		require.Equal(t, c.want == "", err != nil, c.name)
	}
}

func TestAnotherApproversEditIsNotUndone(t *testing.T) {
	t.Parallel()
	posted := untouched(editorOf(t, `{"count":1,"name":"old"}`))
	posted.Set("value.count", "2")
	later := editorOf(t, `{"count":1,"name":"theirs"}`)
	later.Fill(posted)
	patch, err := later.Patch()
	require.NoError(t, err)
	require.JSONEq(t, `{"count":2}`, string(patch))
}

func TestEditingOneFieldLeavesEveryOtherValue(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		keys := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"token", "a.b", "name", "size"}))
		nested, err := json.Marshal(rapid.MapOf(keys, rapid.StringN(0, 700, -1)).Draw(t, "values"))
		require.NoError(t, err)
		arguments := `{"count":1,"rest":` + string(nested) + `}`
		e := editorOf(t, arguments)
		for _, f := range e.fields {
			require.NotContains(t, f.text, policy.HiddenMark)
			require.NotContains(t, f.text, "⟨U+")
			require.NotContains(t, f.text, "characters in all)")
		}
		posted := untouched(e)
		posted.Set("value.count", "2")
		e.Fill(posted)
		patch, err := e.Patch()
		require.NoError(t, err)
		require.JSONEq(t, `{"count":2}`, string(patch))
	})
}
