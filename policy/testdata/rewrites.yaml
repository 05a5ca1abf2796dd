defaults:
  call: {agent: {level: full}}
cases:
  - name: set forces and default fills, and the rest keeps its bytes
    source_rules: [{actions: [{set: {env: test, options.dry: true}}, {default: {limit: 10, note: none}}]}]
    arguments: '{"id": 9007199254740993, "env": "prod", "note": null, "rest": { "price": 10.10 }}'
    final: '{"id":9007199254740993,"env":"test","note":null,"rest":{ "price": 10.10 },"options":{"dry":true},"limit":10}'
    want: allow full_autonomy
  - {name: a set that changes nothing, source_rules: [{actions: [{set: {env: test}}]}], arguments: '{ "env": "test" }', want: allow full_autonomy}
  - {name: null arguments, arguments: "null", final: "{}", want: allow full_autonomy}
  - name: in every item
    source_rules: [{actions: [{set: {"items.*.dry": true, "absent.*.dry": true}}]}]
    arguments: '{"items":[{"dry":false},{},null]}'
    final: '{"items":[{"dry":true},{"dry":true},{"dry":true}]}'
    want: allow full_autonomy
  - {name: a dot in a key, source_rules: [{actions: [{set: {'a\.b': 1}}]}], final: '{"a.b":1}', want: allow full_autonomy}
  - {name: a twin of a set key, source_rules: [{actions: [{set: {env: test}}]}], arguments: '{"ENV":"prod"}', want: deny invalid_arguments}
  - {name: a twin on the way, source_rules: [{actions: [{set: {options.dry: true}}]}], arguments: '{"Options":{"dry":false}}', want: deny invalid_arguments}
  - {name: a string in the way, source_rules: [{actions: [{set: {options.dry: true}}]}], arguments: '{"options":"dry=false"}', want: deny rule_error}
  - {name: a list in the way, source_rules: [{actions: [{set: {options.dry: true}}]}], arguments: '{"options":[{"dry":false}]}', want: deny rule_error}
  - name: a rule sees the rewrites above it
    source_rules: [{actions: [{default: {amount: 900}}]}, {match: {when: "args.amount > 100"}, actions: [{hold: {}}]}]
    final: '{"amount":900}'
    want: hold rule_hold
  - name: the approver sees the rewrites below the hold
    source_rules: [{actions: [{hold: {}}, {set: {a: 1}}]}]
    server_rules: [{actions: [{default: {b: 2}}]}]
    final: '{"a":1,"b":2}'
    want: hold rule_hold
  - name: a server's set cannot slip past a source's hold
    source_rules: [{name: prod, match: {when: "args.env == 'prod'"}, actions: [{hold: {}}]}]
    server_rules: [{actions: [{set: {env: prod}}]}]
    arguments: '{"env":"staging"}'
    final: '{"env":"prod"}'
    want: hold rule_hold
    by: rule "prod" on source billing
  - name: nor past a bound
    source_rules: [{actions: [{limit: {arg: amount, max: 5}}]}]
    server_rules: [{actions: [{set: {amount: 6}}]}]
    arguments: '{"amount":1}'
    want: deny limit_exceeded
  - name: nobody is asked about a call that a rule above will refuse
    source_rules: [{match: {when: "args.env == 'prod'"}, actions: [{deny: x}]}]
    server_rules: [{actions: [{hold: {}}]}, {actions: [{set: {env: prod}}]}]
    arguments: '{"env":"staging"}'
    want: deny rule_denied
  - name: nor past a conditional set
    source_rules: [{match: {when: "args.env == 'prod'"}, actions: [{set: {dry: true}}]}]
    server_rules: [{actions: [{set: {env: prod, dry: false}}]}]
    arguments: '{"env":"staging"}'
    final: '{"env":"prod","dry":true}'
    want: allow full_autonomy
  - name: a server cannot undo a source's set
    source_rules: [{actions: [{set: {env: test, options: {dry: true}}}]}]
    server_rules: [{actions: [{set: {env: prod, options.force: true}}]}]
    final: '{"env":"test","options":{"dry":true}}'
    want: allow full_autonomy
  - name: nor by replacing its parent
    source_rules: [{actions: [{set: {options.dry: true}}]}]
    server_rules: [{actions: [{set: {options: {fast: true}}}]}]
    final: '{"options":{"fast":true,"dry":true}}'
    want: allow full_autonomy
  - name: nor by adding the list
    source_rules: [{actions: [{set: {"items.*.dry": true}}]}]
    server_rules: [{actions: [{default: {items: [{dry: false}]}}]}]
    final: '{"items":[{"dry":true}]}'
    want: allow full_autonomy
  - {name: nor by a twin, source_rules: [{actions: [{set: {env: test}}]}], server_rules: [{actions: [{set: {Env: prod}}]}], want: deny invalid_arguments}
  - {name: a server may replace a source's default, source_rules: [{actions: [{default: {a: 1}}]}], server_rules: [{actions: [{set: {a: 2}}]}], final: '{"a":2}', want: allow full_autonomy}
  - {name: within one list the later set wins, source_rules: [{actions: [{set: {a: 1}}]}, {actions: [{set: {a: 2}}]}], final: '{"a":2}', want: allow full_autonomy}
