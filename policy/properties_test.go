package policy_test

import (
	"encoding/base64"
	stdjson "encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"github.com/holdpoint/holdpoint/policy"
)

// TestMain seeds the properties. -rapid.seed and -rapid.checks on the command line still win.
func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "500", "rapid.nofailfile": "true"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func pick[T any](t *rapid.T, options ...T) T { return rapid.SampledFrom(options).Draw(t, "pick") }

func someRefs(t *rapid.T) []policy.ToolRef {
	return pick(t, nil, []policy.ToolRef{{Source: "billing", Tool: "other"}}, []policy.ToolRef{{Source: "billing", Tool: "refund"}})
}

func rulePool(t *testing.T) (pool []policy.Rule) {
	t.Helper()
	for _, match := range []string{`{}`, `{when: "args.?n.orValue(0) > 1"}`, `{when: "has(args.o) && args.o.k == 1"}`, `{behaviour: delete}`} {
		for _, action := range []string{
			`hold: {}`, `deny: x`, `set: {n: 2}`, `set: {n: 0}`, `set: {o.k: 1}`, `set: {o: {k: 2}}`, `default: {n: 3}`,
			`limit: {arg: n, max: 2}`, `require: [n]`, `redact: [a]`,
		} {
			pool = append(pool, fromYAML[policy.Rule](t, `{match: `+match+`, actions: [{`+action+`}]}`))
		}
	}
	return pool
}

func anyCall(t *rapid.T, pool []policy.Rule) (*policy.Call, policy.Facts) {
	flip := func() bool { return rapid.Bool().Draw(t, "flip") }
	rules := func() *policy.Rules {
		compiled, err := policy.Compile(rapid.SliceOfN(rapid.SampledFrom(pool), 0, 3).Draw(t, "rules"))
		require.NoError(t, err)
		return compiled
	}
	call := newCall()
	call.Workspace.EnforcementOff, call.WorkflowStep = flip(), flip()
	call.Agent = &policy.Agent{Level: pick[policy.Level](t, "full", "supervised", "read_only"), Seeds: someRefs(t), AlwaysAsk: someRefs(t)}
	call.Tool.Tier, call.Tool.Behaviour = pick[policy.Tier](t, "act", "read", "privileged"), pick[policy.Behaviour](t, "read", "write", "delete")
	call.Door, call.ThreadID = pick(t, policy.DoorREST, policy.DoorMCP), pick(t, "", "t")
	call.Standing = policy.Standing{Answered: flip(), Window: pick(t, "", "w"), AutoApprove: pick(t, nil, []policy.AutoApprove{{ID: "a"}})}
	call.Source.Rules, call.Server.Rules = rules(), rules()
	call.Arguments = jsontext.Value(pick(t, `{}`, `{"n":1}`, `{"n":5}`, `{"n":"5"}`, `{"n":1,"o":{"k":0}}`))
	return call, policy.Facts{Approved: flip()}
}

func TestNarrowingNeverAllowsMore(t *testing.T) {
	t.Parallel()
	pool, reach := rulePool(t), map[policy.Verdict]int{policy.Deny: 0, policy.Held: 1, policy.Allow: 2}
	rapid.Check(t, func(t *rapid.T) {
		call, facts := anyCall(t, pool)
		last := reach[policy.Evaluate(call, facts).Verdict]
		ceiling, list := pick(t, &call.User.Ceiling, &call.Key.Ceiling), pick(t, &call.User.DisabledTools, &call.Workspace.DisabledTools)
		for _, lower := range []policy.Behaviour{"delete", "write", "read"} {
			*ceiling, *list = lower, append(*list, someRefs(t)...)
			now := reach[policy.Evaluate(call, facts).Verdict]
			require.LessOrEqual(t, now, last)
			last = now
		}
		*list = append(*list, policy.ToolRef{Source: "billing", Tool: "refund"})
		require.Equal(t, "deny authority_denied", outcome(policy.Evaluate(call, facts)))
	})
}

func TestNoListRescuesReadOnly(t *testing.T) {
	t.Parallel()
	pool := rulePool(t)
	rapid.Check(t, func(t *rapid.T) {
		call, facts := anyCall(t, pool)
		call.Workspace.EnforcementOff, call.WorkflowStep = false, false
		call.Agent.Level, call.Tool.Tier = policy.LevelReadOnly, pick(t, policy.TierAct, policy.TierPrivileged)
		require.Equal(t, "deny read_only", outcome(policy.Evaluate(call, facts)))
	})
}

func TestWhatWasShownIsWhatRuns(t *testing.T) {
	t.Parallel()
	pool := rulePool(t)
	rapid.Check(t, func(t *rapid.T) {
		call, _ := anyCall(t, pool)
		var held []policy.Decision
		for d := policy.Evaluate(call, policy.Facts{}); d.Verdict != policy.Deny; d = policy.Evaluate(call, approved(held...)) {
			for _, earlier := range held {
				require.Equal(t, string(earlier.Arguments), string(d.Arguments))
			}
			if d.Verdict == policy.Allow {
				break
			}
			held = append(held, d)
			require.LessOrEqual(t, len(held), 7, "each approval answers its gate")
		}
	})
}

func TestAVerdictThatReadNoArgumentHoldsForAny(t *testing.T) {
	t.Parallel()
	pool := rulePool(t)
	rapid.Check(t, func(t *rapid.T) {
		call, facts := anyCall(t, pool)
		with := policy.Evaluate(call, facts)
		call.Arguments = nil
		if without := policy.Evaluate(call, facts); !without.ReadArguments {
			require.Equal(t, outcome(with), outcome(without))
		}
	})
}

// anyValue draws from few enough values that two draws are often equal or nearly so.
func anyValue(t *rapid.T, depth int) any {
	switch kind := rapid.IntRange(0, 2+2*min(depth, 1)).Draw(t, "kind"); kind {
	case 0:
		return pick[any](t, nil, true, false)
	case 1:
		return stdjson.Number(pick(t, "1", "1.0", "1e0", "0", "-0", "9007199254740992", "9007199254740993"))
	case 2:
		return pick(t, "", "1", "a", "A", "é", "e\u0301", "a b", `"`, "null")
	case 3:
		list := []any{}
		for range rapid.IntRange(0, 2).Draw(t, "length") {
			list = append(list, anyValue(t, depth-1))
		}
		return list
	}
	object := map[string]any{}
	for range rapid.IntRange(0, 3).Draw(t, "size") {
		object[pick(t, "a", "A", "b", "é")] = anyValue(t, depth-1)
	}
	return object
}

// spell writes a value with any key order, spacing and escapes.
func spell(t *rapid.T, value any) string {
	var parts []string
	space := pick(t, "", " ", "\n\t")
	switch v := value.(type) {
	case map[string]any:
		for _, key := range rapid.Permutation(slices.Sorted(maps.Keys(v))).Draw(t, "order") {
			parts = append(parts, spell(t, key)+":"+spell(t, v[key]))
		}
		return "{" + space + strings.Join(parts, ",") + "}"
	case []any:
		for _, item := range v {
			parts = append(parts, spell(t, item))
		}
		return "[" + strings.Join(parts, ",") + space + "]"
	case string:
		return space + pick(t, strconv.Quote, strconv.QuoteToASCII)(v)
	case nil:
		return "null"
	}
	return fmt.Sprint(value) + space
}

func TestCanonicalIgnoresOrderSpacingAndEscapesAndNothingElse(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		canonical := func(value any) string {
			out, err := policy.Canonical(jsontext.Value(spell(t, value)))
			require.NoError(t, err)
			return string(out)
		}
		a, b := map[string]any{"v": anyValue(t, 3)}, map[string]any{"v": anyValue(t, 1)}
		first := canonical(a)
		require.Equal(t, first, canonical(a))
		require.Equal(t, reflect.DeepEqual(a, b), first == canonical(b))

		var back any
		decoder := stdjson.NewDecoder(strings.NewReader(first))
		decoder.UseNumber()
		require.NoError(t, decoder.Decode(&back))
		require.Equal(t, a, back, "nothing is lost, so no other value has this form")

		changed, err := policy.Diff(jsontext.Value(spell(t, a)), jsontext.Value(spell(t, b)))
		require.NoError(t, err)
		require.Equal(t, reflect.DeepEqual(a, b), len(changed) == 0)
	})
}

func TestARedactedValueIsInNoByteOfTheReply(t *testing.T) {
	t.Parallel()
	shapes := []*policy.Shape{
		shapeOf(t, `{redact: [card.number]}`), shapeOf(t, `{redact: ["*.number"]}, {truncate: 60}`),
		shapeOf(t, `{pick: [card, echo]}, {redact: [card]}`), shapeOf(t, `{drop: [card]}, {redact: [card.number]}`),
	}
	rapid.Check(t, func(t *rapid.T) {
		secret := rapid.StringMatching(`4[2-8]{7,15}`).Draw(t, "secret")
		written := pick(t, secret, `"`+secret+`"`, `"\u0034`+secret[1:]+`"`, `["`+secret+`"]`)
		echo := pick(t, `null`, secret, `"paid with `+secret+`"`, `{"`+secret+`":1}`, strconv.Quote(`{"n":`+written+`}`))
		data := `{"noise":` + spell(t, anyValue(t, 2)) + `,"card":{"number":` + written + `},"echo":` + echo + `}`
		data = pick(t, data, `[`+data+`]`, `{"body":`+strconv.Quote(data)+`}`)
		blocks := rapid.SliceOfN(rapid.SampledFrom([]string{
			text(data), blob(data), text("Charged " + secret), blob("Charged " + secret), text("HTTP 500: " + data),
			`{"type":"resource_link","name":"` + secret + `","uri":"card:` + secret + `","description":"` + secret + `"}`,
		}), 0, 3).Draw(t, "blocks")
		result := `{"isError":` + pick(t, "false", "true") + `,"_meta":{"x":` + echo + `},"structuredContent":` + data + `,` + content(blocks...)[1:]

		got, err := pick(t, shapes...).Apply(jsontext.Value(result))
		require.NoError(t, err)
		require.True(t, got.IsValid(), string(got))
		require.NotContains(t, string(got), secret[1:])
		for _, match := range regexp.MustCompile(`"blob":"([^"]*)"`).FindAllStringSubmatch(string(got), -1) {
			plain, err := base64.StdEncoding.DecodeString(match[1])
			require.NoError(t, err)
			require.NotContains(t, string(plain), secret[1:])
		}
	})
}

func TestWildcardAgreesWithARegularExpression(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		pattern, name := rapid.StringMatching(`[ab*]{0,5}`).Draw(t, "pattern"), rapid.StringMatching(`[ab]{0,5}`).Draw(t, "name")
		require.Equal(t, regexp.MustCompile("^"+strings.ReplaceAll(pattern, "*", ".*")+"$").MatchString(name), policy.Wildcard(pattern, name))
	})
}
