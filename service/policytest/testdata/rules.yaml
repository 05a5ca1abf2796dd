configuration: |
  users: [{email: requester@example.com, role: owner}]
  agents: [{name: free, level: full}]
  sources:
    - name: bank
      mcp: UPSTREAM
      rules:
        - {name: big, match: {tool: pay, when: "args.amount > 100"}, actions: [{hold: {message: Finance must agree.}}]}
        - {name: closed, match: {tool: "rec*"}, actions: [{deny: Ask the service desk.}]}
        - {name: never reached, match: {tool: recall}, actions: [{hold: {}}]}
        - {name: tenant, match: {tool: ls}, actions: [{set: {tenant: ours}}, {default: {limit: 10}}]}
        - {name: reasons, match: {tool: typed}, actions: [{require: [reason]}, {limit: {arg: amount, max: 5}}]}
        - {name: production, match: {tool: get, when: "args.env == 'prod'"}, actions: [{hold: {}}]}
    - name: cards
      mcp: UPSTREAM
      rules:
        - {name: numbers, actions: [{redact: [card.number]}]}
        - {name: less, match: {tool: ls}, actions: [{drop: [notes]}]}
        - {name: least, match: {tool: get}, actions: [{pick: [id]}]}
        - {name: short, match: {tool: read}, actions: [{truncate: 12}]}
  servers:
    - name: main
      sources: [bank, cards]
      rules:
        - {name: deletes, match: {behaviour: delete, tool: rm}, actions: [{hold: {}}]}
        - {name: too late, match: {tool: recall}, actions: [{hold: {}}]}
    - name: other
      sources: [bank]
      rules: [{name: promote, actions: [{set: {env: prod, tenant: theirs}}]}]
statements:
  - {says: a hold is pending on every door, tool: bank__pay, arguments: '{"amount":900}', want: hold rule_hold, by: '"big" on source bank', message: Finance must agree.}
  - {says: a condition picks the calls, tool: bank__pay, arguments: '{"amount":100}', want: allow full_autonomy}
  - {says: a number in a string does not slip through, tool: bank__pay, arguments: '{"amount":"900"}', want: deny rule_error}
  - {says: nor does an absent one, tool: bank__pay, want: deny rule_error}
  - {says: a source's rules follow it to every server, server: other, tool: bank__pay, arguments: '{"amount":900}', want: hold rule_hold}
  - {says: a server's rules cover all that it serves, tool: cards__rm, want: hold rule_hold, by: '"deletes" on server main'}
  - {says: and no other server, server: other, tool: bank__rm, sent: '{"env":"prod","tenant":"theirs"}', want: allow full_autonomy}
  - {says: the first refusal ends it and the source comes first, tool: bank__recall, want: deny rule_denied, by: closed, message: Ask the service desk.}
  - {says: set forces and default fills, tool: bank__ls, arguments: '{"tenant":"x"}', sent: '{"tenant":"ours","limit":10}', want: allow full_autonomy}
  - {says: a server cannot undo a set, server: other, tool: bank__ls, arguments: '{"limit":1}', sent: '{"limit":1,"tenant":"ours","env":"prod"}', want: allow full_autonomy}
  - {says: a server's set cannot slip past a hold, server: other, tool: bank__get, arguments: '{"env":"staging"}', want: hold rule_hold, by: production}
  - {says: require refuses, tool: bank__typed, arguments: '{"reason":""}', want: deny missing_argument, message: reason}
  - {says: a bound refuses, tool: bank__typed, arguments: '{"reason":"a","amount":5.01}', want: deny limit_exceeded}
  - {says: redact reaches the text copy, tool: cards__pay, arguments: '{"card":{"number":"41111111"}}', want: allow full_autonomy, shows: "[redacted]", hides: "41111111"}
  - {says: and an error body, tool: cards__fail, arguments: '{"card":{"number":"41111111"}}', want: allow full_autonomy, shows: "[redacted]", hides: "41111111"}
  - {says: drop removes, tool: cards__ls, arguments: '{"id":"kept","notes":1}', want: allow full_autonomy, shows: kept, hides: notes}
  - {says: pick keeps, tool: cards__get, arguments: '{"id":"kept","notes":1}', want: allow full_autonomy, shows: kept, hides: notes}
  - {says: truncate cuts, tool: cards__read, arguments: '{"id":"kept","notes":1}', want: allow full_autonomy, shows: kept, hides: notes}
