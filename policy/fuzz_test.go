package policy_test

import (
	"bytes"
	stdjson "encoding/json"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/policy"
)

var documents = []string{
	`{}`, `{"b":1.10,"a":[null,true,"\u00e9\ud83d\ude00"]}`, ` {"a":{"a":{"":9007199254740993}}} `, `{"a":1,"\u0061":2}`,
	`{"a":1e1001}`, `{"a":"\ud800"}`, "{\"a\":\"\xff\"}", `{"a":1}{}`, `[1,`, `{"a":null,"b":{"c":null}}`, strings.Repeat("[", 70),
}

// meaning is what another parser makes of the JSON, with its numbers as they are written.
func meaning(t *testing.T, text []byte) (value any) {
	t.Helper()
	decoder := stdjson.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	require.NoError(t, decoder.Decode(&value), "%q", text)
	return value
}

func FuzzCanonicalKeepsTheMeaningOfAllThatItTakes(f *testing.F) {
	for _, document := range documents {
		f.Add([]byte(document))
	}
	f.Fuzz(func(t *testing.T, document []byte) {
		canonical, err := policy.Canonical(document)
		if err != nil || len(document) == 0 {
			return
		}
		require.True(t, jsontext.Value(document).IsValid(), "it took JSON that is invalid or ambiguous")
		require.Equal(t, meaning(t, document), meaning(t, canonical))
		again, err := policy.Canonical(canonical)
		require.NoError(t, err)
		require.Equal(t, canonical, again)
	})
}

func merged(target, patch any) any {
	changes, isObject := patch.(map[string]any)
	if !isObject {
		return patch
	}
	object, isObject := target.(map[string]any)
	if !isObject {
		object = map[string]any{}
	}
	for key, change := range changes {
		if object[key] = merged(object[key], change); change == nil {
			delete(object, key)
		}
	}
	return object
}

func FuzzMergePatchFollowsItsRFC(f *testing.F) {
	for i, document := range documents {
		f.Add([]byte(document), []byte(documents[(i+7)%len(documents)]))
		f.Add([]byte(documents[1]), []byte(document))
	}
	f.Fuzz(func(t *testing.T, target, patch []byte) {
		got, err := policy.MergePatch(target, patch)
		if err != nil || jsontext.Value(target).Kind() != '{' || jsontext.Value(patch).Kind() != '{' {
			return
		}
		require.Equal(t, merged(meaning(t, target), meaning(t, patch)), meaning(t, got))
	})
}

func FuzzADurationReadsBackAsItIsWritten(f *testing.F) {
	for _, text := range []string{"90s", "1d12h", "30d", "0", "1.5ms", "-1h", "36500d1ns", "65535d", "1d-1h", "d", "1d1d"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		duration, err := policy.ParseDuration(text)
		if err != nil {
			return
		}
		require.GreaterOrEqual(t, duration, policy.Duration(0))
		again, err := policy.ParseDuration(duration.String())
		require.NoError(t, err)
		require.Equal(t, duration, again)
	})
}

func quoted(t *testing.T, text string) string {
	t.Helper()
	out, err := jsontext.AppendQuote(nil, text)
	if err != nil {
		t.Skip("a rule is UTF-8")
	}
	return string(out)
}

// A rule that sets a key's path changes that key and nothing else.
func FuzzAPathReachesTheKeysThatItNames(f *testing.F) {
	for _, keys := range [][2]string{{"card", "number"}, {"a.b", `c\`}, {`\.`, "0"}, {"é", "İ"}, {"..", " "}} {
		f.Add(keys[0], keys[1])
	}
	escape := strings.NewReplacer(`\`, `\\`, ".", `\.`).Replace
	f.Fuzz(func(t *testing.T, outer, inner string) {
		// What looks like JSONPath is refused on purpose.
		if outer == "" || inner == "" || outer == "*" || inner == "*" || outer == "$" || strings.Contains(outer+inner, "[") {
			return
		}
		with := func(n int) string {
			return `{` + quoted(t, outer) + `:{` + quoted(t, inner) + `:` + strconv.Itoa(n) + `}}`
		}
		path := escape(outer) + "." + escape(inner)
		changed, err := policy.Diff([]byte(with(1)), []byte(with(2)))
		require.NoError(t, err)
		require.Equal(t, []string{path}, changed)

		call := ruled(t, `[]`, with(1))
		call.Source.Rules, err = policy.Compile([]policy.Rule{{Actions: []policy.Action{{Set: map[string]jsontext.Value{path: []byte("2")}}}}})
		require.NoError(t, err)
		decision := policy.Evaluate(call, policy.Facts{PassHolds: true})
		require.Equal(t, meaning(t, []byte(with(2))), meaning(t, decision.Arguments))
	})
}

// Whatever else a tool puts in its result, a value that a rule took out of one copy is in none.
func FuzzARedactedValueLeavesEveryCopy(f *testing.F) {
	const number = "4242424242424242"
	for _, around := range [][2]string{{"", ""}, {"paid with ", "."}, {`{"x":"`, `"}`}, {`["{\"y\":`, `}"]`}, {`{"`, `":1}`}, {"\ufeff[", "]"}} {
		f.Add(around[0], around[1], []byte(`{"a":[1,"b"]}`))
	}
	shape := shapeOf(f, `{redact: [card.number]}`)
	f.Fuzz(func(t *testing.T, before, after string, other []byte) {
		if !jsontext.Value(other).IsValid() || strings.Contains(string(other), number) {
			return
		}
		echo := quoted(t, before+number+after)
		result := `{"content":[{"type":"text","text":` + echo + `}],` +
			`"structuredContent":{"card":{"number":"` + number + `"},"echo":` + echo + `,"other":` + string(other) + `}}`
		if shaped, err := shape.Apply([]byte(result)); err == nil {
			require.True(t, stdjson.Valid(shaped), "%s", shaped)
			require.NotContains(t, string(shaped), number)
		}
	})
}

func FuzzAShapedResultIsJSON(f *testing.F) {
	for _, result := range append(documents, copies(`{"a":{"b":"secret"},"c":[1,2]}`), content(text("é"+strings.Repeat("x", 99)), blob("\xff"))) {
		f.Add([]byte(result))
	}
	var shapes []*policy.Shape
	for _, actions := range []string{`{redact: [a.b]}`, `{drop: ["c.*"]}`, `{pick: [a]}`, `{truncate: 40}`} {
		shapes = append(shapes, shapeOf(f, actions))
	}
	f.Fuzz(func(t *testing.T, result []byte) {
		for _, shape := range shapes {
			if shaped, err := shape.Apply(result); err == nil {
				require.True(t, stdjson.Valid(shaped), "%s", shaped)
			}
		}
	})
}
