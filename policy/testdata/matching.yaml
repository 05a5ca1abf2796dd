defaults:
  call: {agent: {level: full}}
cases:
  - {name: by wildcard, source_rules: [{match: {tool: "r*d"}, actions: [{deny: Not today.}]}], want: deny rule_denied, message: Not today.}
  - {name: another tool, source_rules: [{match: {tool: refunds}, actions: [{deny: x}]}], want: allow full_autonomy}
  - {name: by behaviour, call: {tool: {behaviour: delete}}, server_rules: [{match: {behaviour: delete}, actions: [{hold: {}}]}], want: hold rule_hold}
  - {name: another behaviour, server_rules: [{match: {behaviour: delete}, actions: [{hold: {}}]}], want: allow full_autonomy}
  - {name: by source and agent, server_rules: [{match: {source: billing, agent: "sup*"}, actions: [{deny: x}]}], want: deny rule_denied}
  - {name: another source or agent, server_rules: [{match: {source: shop}, actions: [{deny: x}]}, {match: {agent: sales}, actions: [{deny: x}]}], want: allow full_autonomy}
  - name: by method and path
    call: {tool: {method: POST, path: "/v1/orders/{id}/refund"}}
    source_rules: [{match: {method: GET}, actions: [{deny: x}]}, {match: {method: post, path: "/v1/orders/*"}, actions: [{hold: {}}]}]
    want: hold rule_hold
  - {name: a path never matches an MCP tool, source_rules: [{match: {path: "*"}, actions: [{deny: x}]}], want: allow full_autonomy}
  - name: the source's rules run first
    source_rules: [{name: first, actions: [{hold: {}}]}]
    server_rules: [{name: second, actions: [{deny: x}]}]
    want: hold rule_hold
    by: rule "first" on source billing
  - name: top to bottom
    server_rules: [{name: first, actions: [{deny: x}]}, {name: second, actions: [{hold: {}}]}]
    want: deny rule_denied
    by: rule "first" on server main
  - name: on the caller
    call: {user: {email: Member@Example.com, groups: [interns]}}
    source_rules: [{match: {when: "'interns' in caller.groups && caller.email == 'member@example.com' && caller.door == 'rest'"}, actions: [{hold: {}}]}]
    want: hold rule_hold
  - {name: on the time, source_rules: [{match: {when: "now.getHours('UTC') < 10"}, actions: [{hold: {}}]}], want: hold rule_hold}
  - {name: a guarded read of an absent value, source_rules: [{match: {when: "has(args.force) && args.force"}, actions: [{hold: {}}]}], want: allow full_autonomy}
  - {name: an optional read, source_rules: [{match: {when: "args.?amount.orValue(0) > 5"}, actions: [{hold: {}}]}], want: allow full_autonomy}
  - {name: a twin of a guarded value, source_rules: [{match: {when: "has(args.force)"}, actions: [{hold: {}}]}], arguments: '{"Force":true}', want: deny invalid_arguments}
  - {name: a twin under in, source_rules: [{match: {when: "'force' in args"}, actions: [{hold: {}}]}], arguments: '{"FORCE":true}', want: deny invalid_arguments}
  - {name: a twin with the Kelvin sign, source_rules: [{match: {when: "has(args.kill)"}, actions: [{hold: {}}]}], arguments: '{"\u212aill":true}', want: deny invalid_arguments}
  - {name: a twin inside a loop, source_rules: [{match: {when: "args.items.exists(i, has(i.force))"}, actions: [{hold: {}}]}], arguments: '{"items":[{"Force":1}]}', want: deny invalid_arguments}
  - {name: a presence test on a string, source_rules: [{match: {when: "has(args.options.force)"}, actions: [{hold: {}}]}], arguments: '{"options":"{\"force\":true}"}', want: deny rule_error}
  - {name: a string is not just unequal to true, source_rules: [{match: {when: "args.force == true"}, actions: [{hold: {}}]}], arguments: '{"force":"true"}', want: deny rule_error}
  - {name: a list is not just unequal to a string, source_rules: [{match: {when: "'prod' == args.env"}, actions: [{hold: {}}]}], arguments: '{"env":["prod"]}', want: deny rule_error}
  - {name: a string is not just outside a list of numbers, source_rules: [{match: {when: "args.id in [1, 2]"}, actions: [{hold: {}}]}], arguments: '{"id":"1"}', want: deny rule_error}
  - {name: null is unequal, source_rules: [{match: {when: "args.env == 'prod'"}, actions: [{hold: {}}]}], arguments: '{"env":null}', want: allow full_autonomy}
  - {name: big ids compare exactly, source_rules: [{match: {when: "args.id == 9007199254740993"}, actions: [{hold: {}}]}], arguments: '{"id":9007199254740992}', want: allow full_autonomy}
  - {name: however they are written, source_rules: [{match: {when: "args.id == 9007199254740993"}, actions: [{hold: {}}]}], arguments: '{"id":9007199254740993.0}', want: hold rule_hold}
  - {name: whole objects, source_rules: [{match: {when: "args.to == {'a': 1} && args.to.all(k, k == 'a') && size(args) == 1"}, actions: [{hold: {}}]}], arguments: '{"to":{"a":1}}', want: hold rule_hold}
  - {name: a condition that is not a boolean, source_rules: [{match: {when: args.force}, actions: [{hold: {}}]}], arguments: '{"force":0}', want: deny rule_error}
  - {name: a broken condition on a redaction denies, source_rules: [{match: {when: args.full}, actions: [{redact: [a]}]}], want: deny rule_error}
