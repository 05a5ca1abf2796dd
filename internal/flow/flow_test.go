package flow_test

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/stretchr/testify/require"

	"github.com/holdpoint/holdpoint/internal/config"
	"github.com/holdpoint/holdpoint/internal/flow"
)

func define(t *testing.T, nodes string) *flow.Definition {
	t.Helper()
	d := new(flow.Definition)
	require.NoError(t, config.Unmarshal("", "nodes: ["+nodes+"]", d))
	return d
}

func TestProblemsNameTheNode(t *testing.T) {
	t.Parallel()
	for nodes, want := range map[string]string{
		``:                                     `nodes: give at least one node`,
		`{id: a}`:                              `nodes[0]: node "a": give exactly one of`,
		`{id: a-b, wait: 1s}`:                  `nodes[0].id: node "a-b": an id is`,
		`{id: a, wait: 1s}, {id: a, wait: 1s}`: `nodes[1].id: node "a": another node has this id`,
		`{id: a, wait: 1s, next: b}`:           `nodes[0].next: node "a": there is no node "b"`,
		`{id: a, wait: 1s, on_denied: end}`:    `nodes[0].on_denied: node "a": on_denied does not go with wait`,
		`{id: a, approval: {quorum: 99}}`:      `nodes[0].approval.quorum: node "a": quorum must be`,
		`{id: a, form: {schema: {}}}`:          `nodes[0].form.schema: node "a": must be a JSON Schema`,

		`{id: a, wait: 1s}, {id: b, wait: 1s, next: a}`:                                 `nodes[1].next: node "b": the edge to "a" goes back, which could make a cycle`,
		`{id: a, wait: 1s, next: end}, {id: b, wait: 1s}`:                               `nodes[1]: node "b": no edge leads to it`,
		`{id: a, tool: t, arguments: {x: "=steps.b.x"}}, {id: b, tool: t}`:              `"b" cannot have run by then`,
		`{id: a, tool: t, arguments: {x: "=steps.nope"}}`:                               `there is no node "nope"`,
		`{id: a, tool: t, arguments: {x: "=size(input) * 1.2"}}`:                        `double(n)`,
		`{id: a, tool: t, arguments: {x: "=item"}}`:                                     `item exists only inside a for_each`,
		`{id: a, tool: t, arguments: {x: "=inptu.x"}}`:                                  `undeclared reference to 'inptu'`,
		`{id: p, parallel: [{nodes: [{id: a, wait: 1s, next: z}]}]}, {id: z, wait: 1s}`: `nodes[0].parallel[0].nodes[0].next: node "a": "z" is in another list`,

		`{id: p, parallel: [{nodes: [{id: a, tool: t}]}, {nodes: [{id: b, tool: t, arguments: "=steps.a"}]}]}`: `"a" cannot have run by then`,
		`{id: e, for_each: {items: [1], nodes: [{id: a, tool: t}]}}, {id: b, tool: t, arguments: "=steps.a"}`:  `"a" cannot have run by then`,
	} {
		plan, problems := flow.Compile(define(t, nodes))
		require.Nil(t, plan, nodes)
		require.Len(t, problems, 1, nodes)
		require.Contains(t, problems[0].Field+": "+problems[0].Message, want)
	}
}

func TestExpressionsKeepDigitsAndQuoteNoValue(t *testing.T) {
	t.Parallel()
	input := `{"big":123456789012345678901234567890,"price":19.90,"fine":100.00000000000000000001,"tiny":1e-999999999,"text":"=secret","list":[1,2],` +
		`"many":[` + strings.Repeat("0,", 2000) + `0]}`
	for source, want := range map[string]string{
		`plain`: `"plain"`, `==plain`: `"=plain"`, `=input.price`: `19.90`, `=input.text`: `"=secret"`,
		`=[input.big, input.fine, input.tiny]`:     `[123456789012345678901234567890,100.00000000000000000001,1e-999999999]`,
		`={"b": input.price > 19, "a": null}`:      `{"a":null,"b":true}`,
		`=input.list.map(item, item * 2)`:          `[2,4]`,
		`=input.?none.orValue(run.user)`:           `"admin@example.com"`,
		`=input.none`:                              `missing`,
		`=input.none + 1`:                          `missing`,
		`=input.fine > 100`:                        `precision`,
		`=int(input.text)`:                         `precision`,
		`=input.list[0] * 1.2`:                     `double(n)`,
		`=double(input.list[0]) * 1.2`:             `1.2`,
		`=1.0 / 0.0`:                               `JSON cannot hold`,
		`=input.many.map(a, input.many.map(b, b))`: `too much work`,
	} {
		arguments, err := json.Marshal(map[string]string{"=key": source})
		require.NoError(t, err)
		plan, problems := flow.Compile(&flow.Definition{Nodes: []flow.Node{{ID: "a", Tool: "t", Arguments: arguments}}})
		require.Empty(t, problems, source)
		got, err := plan.Data["a"].Fill(&flow.Scope{User: "admin@example.com", Input: func() (*flow.Value, error) { return &flow.Value{JSON: []byte(input)}, nil }})
		if err != nil {
			require.ErrorContains(t, err, want, source)
			require.NotContains(t, err.Error(), "secret")
		} else {
			require.Equal(t, `{"=key":`+want+`}`, string(got), source)
		}
	}
}

func TestNoEdgeGoesRoundAnInsertedApproval(t *testing.T) {
	t.Parallel()
	d := define(t, `{id: e, for_each: {items: [1], nodes: [{id: b, branch: [{when: "true", next: pay}]}, {id: w, wait: 1s}, {id: pay, tool: t, arguments: {n: "=item"}}]}}`)
	require.True(t, d.InsertApproval("pay"))
	require.True(t, d.InsertApproval("pay"))
	require.False(t, d.InsertApproval("none"))
	nodes := d.Nodes[0].ForEach.Nodes
	require.Equal(t, []string{"approve_pay", "approve_pay", "approve_pay_2", "pay"}, []string{nodes[0].Branch[0].Next, nodes[2].ID, nodes[3].ID, nodes[4].ID})
	require.JSONEq(t, `{"n":"=item"}`, string(nodes[2].Approval.Show))
	_, problems := flow.Compile(d)
	require.Empty(t, problems)
}
