package registered_test

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/source"
	"github.com/holdpoint/holdpoint/internal/source/registered"
	"github.com/holdpoint/holdpoint/internal/source/sourcetest"
)

func spec(t *testing.T, text string) registered.Spec {
	var s registered.Spec
	require.NoError(t, json.Unmarshal([]byte("["+text+"]"), &s))
	return s
}

func open(t *testing.T, text string) source.Source {
	s := spec(t, text)
	require.NoError(t, s.Validate())
	src, err := registered.Open(s, source.Options{AllowPrivate: true})
	require.NoError(t, err)
	return src
}

func TestArgumentsFillOnlyTheirOwnPlace(t *testing.T) {
	t.Parallel()
	api := sourcetest.NewAPI(t, nil)
	src := open(t, `{"name":"pay","http":{"url":"`+api.URL+`/é/{{id}}/pay?v=1&ref={{ref}}",
		"query":{"tag":"{{tags}}","skip":"{{absent}}"},"headers":{"X-Ref":"ref {{ref}}"},
		"body":{"{{id}}":1.0,"amount":"{{order.amount}}","skip":"{{absent}}","memo":"for {{ref}}","list":["{{tags}}","{{absent}}"]}}}`)

	sourcetest.MustCall(t, src, "pay", `{"id":"../admin?x","ref":"\"&{{id}}","tags":["a",2],"order":{"amount":10.10}}`)
	got := api.Last(t)
	require.Equal(t, "POST /%C3%A9/..%2Fadmin%3Fx/pay?v=1&ref=%22%26%7B%7Bid%7D%7D&tag=a&tag=2", got.Method+" "+got.RequestURI)
	require.Equal(t, `ref "&{{id}}`, got.Header.Get("X-Ref"))
	require.Equal(t, `{"{{id}}":1.0,"amount":10.10,"memo":"for \"&{{id}}","list":[["a",2]]}`, got.Content) //nolint:testifylint // JSONEq would round the digits.

	for _, arguments := range []string{`{"id":"..","ref":"r"}`, `{"ref":"r"}`, `{"id":"1","ref":"a\nb"}`} {
		_, err := sourcetest.Call(t, src, "pay", arguments)
		require.ErrorIs(t, err, source.ErrNotSent, arguments)
	}
	require.Len(t, api.Requests(), 1)
}

func TestForm(t *testing.T) {
	t.Parallel()
	api := sourcetest.NewAPI(t, nil)
	sourcetest.MustCall(t, open(t, `{"name":"t","http":{"url":"`+api.URL+`","form":{"a":"{{a}}","b":"2"}}}`), "t", `{"a":"1&b=3"}`)
	require.Equal(t, "a=1%26b%3D3&b=2", api.Last(t).Content)
}

func TestScriptResult(t *testing.T) {
	t.Parallel()
	src := open(t, `{"name":"next","script":"return {id: args.id + 1n}"},{"name":"fail","script":"throw 'no'"}`)
	require.Contains(t, string(sourcetest.MustCall(t, src, "next", `{"id":9007199254740993}`).JSON), `"structuredContent":{"id":9007199254740994}`)
	require.JSONEq(t, `{"content":[{"type":"text","text":"no"}],"isError":true}`, string(sourcetest.MustCall(t, src, "fail", `{}`).JSON))
}

func TestBadTools(t *testing.T) {
	t.Parallel()
	for text, want := range map[string]string{
		`{"name":"a"}`: "either http or script",
		`{"name":"a","script":"1"},{"name":"a","script":"1"}`:                                                              "name of its own",
		`{"name":"a","script":"return ("}`:                                                                                 "SyntaxError",
		`{"name":"a","script":"1","input_schema":{"type":"string"}}`:                                                       "type: object",
		`{"name":"a","http":{"url":"https://{{host}}/x"}}`:                                                                 "scheme, host or port",
		`{"name":"a","http":{"url":"https://example.com{{path}}"}}`:                                                        "scheme, host or port",
		`{"name":"a","http":{"url":"https://example.com","headers":{"Host":"x"}}}`:                                         "cannot be set",
		`{"name":"a","input_schema":{"type":"object","properties":{"id":{}}},"http":{"url":"https://example.com/{{di}}"}}`: "{{di}} is not a property",
	} {
		require.ErrorContains(t, spec(t, text).Validate(), want)
	}
}
