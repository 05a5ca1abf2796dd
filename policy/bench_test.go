package policy_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/policy"
)

// BenchmarkEvaluate decides an allowed 200-byte call with a schema and one condition of its own,
// among rules on other tools of which half are wildcards.
func BenchmarkEvaluate(b *testing.B) {
	for _, others := range []int{10, 100, 10_000} {
		b.Run(fmt.Sprint(others, " rules"), func(b *testing.B) {
			rules := fromYAML[[]policy.Rule](b, `[{match: {tool: refund, when: "args.amount > 100"}, actions: [{hold: {}}]}]`)
			for i := range others {
				tool := fmt.Sprintf([]string{"tool_%d", "*_%d_*"}[i%2], i)
				rules = append(rules, policy.Rule{Match: policy.Match{Tool: tool}, Actions: rules[0].Actions})
			}
			call := ruled(b, `[]`, `{"order":"ord_9007199254740993","amount":42,"notify":true,"note":"`+strings.Repeat("x", 132)+`"}`)
			call.Tool.Schema = schema(b, `{"type":"object","required":["order","amount"],"properties":{
				"order":{"type":"string"},"amount":{"type":"number"},"notify":{"type":"boolean"},"note":{"type":"string"}}}`)
			var err error
			call.Source.Rules, err = policy.Compile(rules)
			require.NoError(b, err)
			b.ReportAllocs()
			for b.Loop() {
				if policy.Evaluate(call, policy.Facts{}).Verdict != policy.Allow {
					b.Fatal("the call was not allowed")
				}
			}
		})
	}
}

// BenchmarkLargeValues shows that the work grows in step with the input: bytes per second stay level.
func BenchmarkLargeValues(b *testing.B) {
	for _, rows := range []int{1000, 20_000} {
		var list []string
		for i := range rows {
			list = append(list, fmt.Sprintf(`{"id":%d,"card":{"number":"4%015d"},"note":"paid in full on delivery"}`, i, i*7919))
		}
		data := `{"rows":[` + strings.Join(list, ",") + `]}`
		call := ruled(b, `[{actions: [{set: {"rows.*.ok": true}}, {limit: {arg: "rows.*.id", min: 0}}]}]`, data)
		shape, result := shapeOf(b, `{redact: [rows.card.number]}`), jsontext.Value(copies(data))
		measure := func(name string, size int, work func() bool) {
			b.Run(fmt.Sprint(name, " ", rows, " rows"), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					require.True(b, work())
				}
			})
		}
		measure("rewrite", len(data), func() bool { return policy.Evaluate(call, policy.Facts{}).Verdict == policy.Allow })
		measure("preview", len(data), func() bool { _, err := policy.PreviewUncut(call.Arguments); return err == nil })
		measure("redact", len(result), func() bool { _, err := shape.Apply(result); return err == nil })
	}
}
