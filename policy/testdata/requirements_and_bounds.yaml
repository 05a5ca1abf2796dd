defaults:
  call: {agent: {level: full}}
  source_rules:
    - {name: reason, match: {tool: close}, actions: [{require: [reason, "items.*.id"]}]}
    - {name: cap, match: {tool: refund}, actions: [{limit: {arg: amount, min: 0, max: 500}}]}
    - {name: each, match: {tool: order}, actions: [{limit: {arg: "items.*.count", max: 3}}]}
cases:
  - {name: present, call: {tool: {name: close}}, arguments: '{"reason":false,"items":[{"id":0}]}', want: allow full_autonomy}
  - {name: missing, call: {tool: {name: close}}, want: deny missing_argument, message: "reason and items.*.id"}
  - {name: "null", call: {tool: {name: close}}, arguments: '{"reason":null,"items":[{"id":1}]}', want: deny missing_argument}
  - {name: blank, call: {tool: {name: close}}, arguments: '{"reason":" ","items":[{"id":1}]}', want: deny missing_argument}
  - {name: an empty list, call: {tool: {name: close}}, arguments: '{"reason":"a","items":[]}', want: deny missing_argument}
  - {name: missing in one item, call: {tool: {name: close}}, arguments: '{"reason":"a","items":[{"id":1},{}]}', want: deny missing_argument}
  - {name: blanked by a twin, call: {tool: {name: close}}, arguments: '{"reason":"a","Reason":"","items":[{"id":1}]}', want: deny invalid_arguments}
  - {name: at the maximum, arguments: '{"amount":5.00e2}', want: allow full_autonomy}
  - {name: a hair above, arguments: '{"amount":500.00000000000000000001}', want: deny limit_exceeded, message: from 0 to 500}
  - {name: a hair below, arguments: '{"amount":-1e-400}', want: deny limit_exceeded}
  - {name: huge, arguments: '{"amount":1e400}', want: deny limit_exceeded}
  - {name: a string, arguments: '{"amount":"5"}', want: deny rule_error}
  - {name: absent, want: deny rule_error}
  - {name: a twin, arguments: '{"amount":5,"AMOUNT":900}', want: deny invalid_arguments}
  - {name: every item within, call: {tool: {name: order}}, arguments: '{"items":[{"count":1},{"count":3}]}', want: allow full_autonomy}
  - {name: one item above, call: {tool: {name: order}}, arguments: '{"items":[{"count":4},{"count":1}]}', want: deny limit_exceeded}
  - {name: one item without, call: {tool: {name: order}}, arguments: '{"items":[{},{"count":1}]}', want: deny rule_error}
  - {name: an object for the list, call: {tool: {name: order}}, arguments: '{"items":{"count":9}}', want: deny rule_error}
