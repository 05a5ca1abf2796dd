package policy_test

import (
	"encoding/base64"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/policy"
)

func shapeOf(t testing.TB, actions string) *policy.Shape {
	t.Helper()
	return policy.Evaluate(ruled(t, `[{actions: [`+actions+`]}]`, `{}`), policy.Facts{}).Shape
}

func text(s string) string       { return `{"type":"text","text":` + strconv.Quote(s) + `}` }
func content(s ...string) string { return `{"content":[` + strings.Join(s, ",") + `]}` }
func blob(s string) string {
	return `{"type":"resource","resource":{"uri":"a:b","blob":"` + base64.StdEncoding.EncodeToString([]byte(s)) + `"}}`
}

// copies is a result that holds the data in every way that one can.
func copies(data string) string {
	resource := `{"type":"resource","resource":{"uri":"a:b","text":` + strconv.Quote(data) + `}}`
	return `{"content":[` + text(data) + `,` + resource + `,` + blob(data) + `],"structuredContent":` + data + `}`
}

func TestShapesReachEveryCopy(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ actions, data, want string }{
		{`{redact: [card.number]}`, `{"id":9007199254740993,"card":{"number":"4111 1111","cvc":10.10}}`, `{"id":9007199254740993,"card":{"number":"[redacted]","cvc":10.10}}`},
		{`{redact: [card.number]}`, `{"Card":{"number":1,"number":2}}`, `{"Card":{"number":"[redacted]","number":"[redacted]"}}`},
		{`{redact: [card.number]}`, `{"card":[{"number":1}],"number":2}`, `{"card":[{"number":"[redacted]"}],"number":2}`},
		{`{redact: [pin]}`, `{"pin":98765,"note":"was 98765.","n":98765,"by":{"98765":1}}`, `{"pin":"[redacted]","note":"was [redacted].","n":"[redacted]","by":{}}`},
		{`{redact: [pin]}`, `{"pin":"text"}`, `{"pin":"[redacted]"}`},
		{`{redact: [pin, body.key]}`, `{"body":"{\"pin\":1,\"key\":2}"}`, `{"body":"{\"pin\":\"[redacted]\",\"key\":\"[redacted]\"}"}`},
		{`{redact: [card.pin]}`, `{"error":"refused {\"pin\":98","hint":"a \"pin\" is needed"}`, `{"error":"[withheld by a rule]","hint":"a \"pin\" is needed"}`},
		{`{drop: ["rows.*.a", list.0]}`, `{"rows":[{"a":1,"b":2},{"a":3}],"list":[1,2]}`, `{"rows":[{"b":2},{}],"list":[2]}`},
		{`{drop: [login]}`, `{"login":"octo","url":"/octo"}`, `{"url":"/octo"}`},
		{`{drop: ["*.a"]}`, `{"x":{"a":1},"a":2}`, `{"x":{},"a":2}`},
		{`{pick: [id, "rows.*.a", deep.a]}`, `{"id":1,"ID":2,"rows":[{"a":1,"b":2},3],"deep":"x"}`, `{"id":1,"rows":[{"a":1}]}`},
		{`{pick: [a, b]}, {pick: [b, c]}`, `{"a":1,"b":2,"c":3}`, `{"b":2}`},
		{`{pick: [a]}, {redact: [a.b]}`, `{"a":{"b":1,"c":2},"d":3}`, `{"a":{"b":"[redacted]","c":2}}`},
		{`{redact: [absent]}, {truncate: 999}`, `{ "a" : 1.0 }`, `{ "a" : 1.0 }`},
	} {
		got, err := shapeOf(t, c.actions).Apply(jsontext.Value(copies(c.data)))
		require.NoError(t, err)
		require.Equal(t, copies(c.want), string(got), c.actions)
	}
}

func TestShapes(t *testing.T) {
	t.Parallel()
	withheld := text(policy.WithheldMark)
	for _, c := range []struct{ name, actions, result, want string }{
		{"prose that names the field", `{redact: [a.card_number]}`, content(text("Card number: 4111"), text("Done.")), content(withheld, text("Done."))},
		{"prose that holds the value", `{drop: [pin]}`, content(text(`{"pin":"98765"}`), text("Use 98765"), blob("x98765")), content(text(`{}`), withheld, withheld)},
		{"a short value counts as a word", `{drop: [cvc]}`, content(text(`{"cvc":123}`), text("It is 123."), text("No. 51234")), content(text(`{}`), withheld, text("No. 51234"))},
		{"JSON that was cut short", `{redact: [pin]}`, content(text(`{"pin":987`)), content(withheld)},
		{"the twin of withheld prose", `{redact: [pin]}`,
			`{"content":[` + text("pin 987") + `],"structuredContent":{"content":"pin 987"}}`,
			`{"content":[` + withheld + `],"structuredContent":{"content":"[redacted]"}}`},
		{"pick withholds all but JSON", `{pick: [a]}`, `{"_meta":{"a":1},"content":[` + text("hi") + `,{"type":"image","data":"aGk="}]}`, content(withheld, withheld)},
		{"an error body at any depth", `{redact: [card.number]}`,
			`{"isError":true,"content":[` + text(`{"error":{"card":{"number":1}}}`) + `]}`,
			`{"isError":true,"content":[` + text(`{"error":{"card":{"number":"[redacted]"}}}`) + `]}`},
		{"_meta at any depth", `{drop: [pin]}`, `{"_meta":{"echo":{"pin":1}}}`, `{"_meta":{"echo":{}}}`},
		{"a link", `{redact: [pin]}`,
			content(text(`{"pin":"98765"}`), `{"type":"resource_link","uri":"a:98765","name":"n"}`),
			content(text(`{"pin":"[redacted]"}`), `{"type":"resource_link","uri":"a:[redacted]","name":"n"}`)},
		{"a wrapped list", `{pick: [a]}`,
			`{"content":[` + text(`[{"a":1,"b":2}]`) + `],"structuredContent":{"result":[{"a":1,"b":2}]}}`,
			`{"content":[` + text(`[{"a":1}]`) + `],"structuredContent":{"result":[{"a":1}]}}`},
		{"truncate cuts between characters", `{truncate: 4}, {truncate: 9}`, content(text("aéé"), blob("abcdef")), content(text("aé"), withheld, text("[truncated to 4 bytes]"))},
		{"truncate runs last", `{truncate: 12}, {redact: [pin]}`,
			`{"content":[` + text(`{"pin":"98765"}`) + `],"structuredContent":{"pin":"98765"}}`,
			content(text(`{"pin":"[red`), text("[truncated to 12 bytes]"))},
		{"truncate with no text", `{truncate: 3}`, `{"structuredContent":{"a":1}}`, content(text(`{"a`), text("[truncated to 3 bytes]"))},
	} {
		got, err := shapeOf(t, c.actions).Apply(jsontext.Value(c.result))
		require.NoError(t, err)
		require.Equal(t, c.want, string(got), c.name)
	}
}

func TestAResultThatCannotBeShapedIsAnError(t *testing.T) {
	t.Parallel()
	deep := strings.Repeat("[", 70) + `{"pin":1}` + strings.Repeat("]", 70)
	for _, result := range []string{`{"content":`, `[]`, content(text(deep))} {
		got, err := shapeOf(t, `{redact: [pin]}`).Apply(jsontext.Value(result))
		require.Error(t, err)
		require.Nil(t, got)
	}
	require.Nil(t, shapeOf(t, `{set: {a: 1}}`))
}

func TestAServersRewriteCannotEscapeASourcesRedaction(t *testing.T) {
	t.Parallel()
	call := ruled(t, `[{match: {when: "args.env == 'prod'"}, actions: [{redact: [pin]}]}]`, `{"env":"test"}`)
	call.Server.Rules = compile(t, `[{actions: [{set: {env: prod}}]}]`)
	got, err := policy.Evaluate(call, policy.Facts{}).Shape.Apply(jsontext.Value(copies(`{"pin":1}`)))
	require.NoError(t, err)
	require.Equal(t, copies(`{"pin":"[redacted]"}`), string(got))
}
