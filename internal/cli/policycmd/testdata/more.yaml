tools:
  - {source: files, name: read_file, behaviour: read}
cases:
  - {name: a trusted read, tool: files__read_file, expect: {verdict: allow, reason: read_tier}}
  - {name: the document's schema applies, tool: billing__createRefund, arguments: {amount: 1, currency: 5}, expect: {verdict: deny, reason: invalid_arguments}}
  - {name: digits are kept, tool: billing__createRefund, arguments: {amount: 10.10}, expect: {verdict: hold, arguments: {currency: EUR, amount: 10.10}}}
  - {name: an undeclared tool deletes, tool: crm__anything, key: {ceiling: write}, expect: {verdict: deny, rule: ceiling}}
  - {name: nobody can be asked, tool: crm__anything, door: mcp, at: "2030-01-07T09:00:00Z", expect: {verdict: deny, reason: non_interactive_surface}}
