cases:
  - {name: supervised is the default, want: hold supervised, by: level on agent support}
  - {name: supervised reads, call: {tool: {tier: read}}, want: allow read_tier}
  - {name: supervised pauses privileged, call: {tool: {tier: privileged}}, want: hold supervised}
  - {name: a read behaviour is not the read tier, call: {tool: {behaviour: read}}, want: hold supervised}
  - {name: full runs privileged, call: {agent: {level: full}, tool: {tier: privileged}}, want: allow full_autonomy}
  - {name: read-only reads, call: {agent: {level: read_only}, tool: {tier: read}}, want: allow read_tier}
  - name: read-only is a denial, even where a rule would hold
    call: {agent: {level: read_only}}
    source_rules: [{actions: [{hold: {}}]}]
    want: deny read_only
  - name: always-ask pauses a read at full autonomy
    call: {agent: {level: full, always_ask: [{source: billing, tool: refund}]}, tool: {tier: read}}
    want: hold always_ask
    by: always_ask on agent support
  - name: always-ask beats standing answers
    call: {agent: {always_ask: [{source: billing, tool: refund}]}, thread_id: t, standing: {window: w, auto_approve: [{id: a}]}}
    want: hold always_ask
  - {name: a seed stands in, call: {agent: {seeds: [{source: billing, tool: refund}]}}, want: allow auto_approve, by: auto_approve on agent support}
  - {name: a seed is for one source, call: {agent: {seeds: [{source: shop, tool: refund}]}}, want: hold supervised}
  - name: a seed does not reach a user who has answered
    call: {agent: {seeds: [{source: billing, tool: refund}]}, standing: {answered: true}}
    want: hold supervised
  - name: an always answer covers the same arguments in any order
    call: {standing: {auto_approve: [{id: a, arguments: {amount: 5, to: x}}]}, thread_id: t}
    arguments: '{"to": "\u0078", "amount": 5}'
    want: allow auto_approve
    by: auto_approve on user member@example.com
  - {name: an always answer does not cover another value, call: {standing: {auto_approve: [{arguments: {amount: 5}}]}}, arguments: '{"amount":6}', want: hold supervised}
  - {name: an always answer does not cover one more argument, call: {standing: {auto_approve: [{arguments: {amount: 5}}]}}, arguments: '{"amount":5,"all":true}', want: hold supervised}
  - {name: a free argument may differ, call: {standing: {auto_approve: [{arguments: {amount: 5, note: a}, free: [note]}]}}, arguments: '{"amount":5,"note":{"b":1}}', want: allow auto_approve}
  - {name: a free argument frees no other, call: {standing: {auto_approve: [{arguments: {amount: 5, note: a}, free: [note]}]}}, arguments: '{"amount":6,"note":"a"}', want: hold supervised}
  - {name: a thread window, call: {thread_id: t, standing: {window: w}}, want: allow thread_window}
  - {name: auto-approve is named before a window, call: {thread_id: t, standing: {window: w, auto_approve: [{id: a}]}}, want: allow auto_approve}
  - {name: a standing answer does not answer a rule, call: {standing: {auto_approve: [{id: a}]}}, source_rules: [{actions: [{hold: {}}]}], want: hold rule_hold}
  - {name: nobody can be asked over MCP, call: {door: mcp}, want: deny non_interactive_surface, message: "on_pause: hold on the server main"}
  - {name: always-ask over MCP is a denial, call: {door: mcp, agent: {level: full, always_ask: [{source: billing, tool: refund}]}}, want: deny non_interactive_surface}
  - {name: nor over Slack, call: {key: {surface: slack}}, want: deny non_interactive_surface}
  - {name: nor over Telegram, call: {key: {surface: telegram}}, want: deny non_interactive_surface}
  - {name: nor over SMS, call: {key: {surface: sms}}, want: deny non_interactive_surface}
  - {name: on_pause hold sends it to Approvals, call: {door: mcp, server: {on_pause: hold}}, want: hold supervised}
  - {name: a rule's hold is pending over MCP, call: {door: mcp}, source_rules: [{actions: [{hold: {}}]}], want: hold rule_hold}
  - {name: enforcement off notes the pause, call: {workspace: {enforcement_off: true}}, want: allow enforcement_off, would: hold supervised}
  - {name: enforcement off notes read-only, call: {workspace: {enforcement_off: true}, agent: {level: read_only}}, want: allow enforcement_off, would: deny read_only}
  - {name: enforcement off notes the surface, call: {workspace: {enforcement_off: true}, door: mcp}, want: allow enforcement_off, would: deny non_interactive_surface}
  - {name: enforcement off leaves rules on, call: {workspace: {enforcement_off: true}}, server_rules: [{actions: [{hold: {}}]}], want: hold rule_hold}
  - {name: a workflow step skips the level, call: {workflow_step: true, agent: {level: read_only}, tool: {tier: privileged}}, want: allow workflow_step}
  - {name: a workflow step keeps always-ask, call: {workflow_step: true, agent: {always_ask: [{source: billing, tool: refund}]}}, want: hold always_ask}
  - {name: a workflow step keeps rules, call: {workflow_step: true}, source_rules: [{actions: [{deny: closed}]}], want: deny rule_denied}
