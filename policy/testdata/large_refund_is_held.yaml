defaults:
  call: {agent: {level: full}}
  source_rules:
    - {name: big refunds, match: {tool: refund, when: "args.amount > 100"}, actions: [{hold: {}}]}
cases:
  - {name: above, arguments: '{"amount": 900}', want: hold rule_hold, by: rule "big refunds" on source billing}
  - {name: at the edge, arguments: '{"amount": 100}', want: allow full_autonomy}
  - {name: at the edge with cents, arguments: '{"amount": 100.00}', want: allow full_autonomy}
  - {name: a cent above, arguments: '{"amount": 100.01}', want: hold rule_hold}
  - {name: with an exponent, arguments: '{"amount": 1e3}', want: hold rule_hold}
  - {name: past int64, arguments: '{"amount": 18446744073709551615}', want: hold rule_hold}
  - {name: an escaped key, arguments: '{"\u0061mount": 900}', want: hold rule_hold}
  - {name: above by less than a double can show, arguments: '{"amount": 100.00000000000000000001}', want: deny rule_error, message: more digits}
  - {name: past a double, arguments: '{"amount": 1e400}', want: deny rule_error}
  - {name: an absurd exponent, arguments: '{"amount": 1e999999999}', want: deny invalid_arguments}
  - {name: as a string, arguments: '{"amount": "900"}', want: deny rule_error, message: not of the type}
  - {name: in a list, arguments: '{"amount": [900]}', want: deny rule_error}
  - {name: as null, arguments: '{"amount": null}', want: deny rule_error}
  - {name: absent, want: deny rule_error, message: missing}
  - {name: twice, arguments: '{"amount": 1, "amount": 900}', want: deny invalid_arguments, message: same key twice}
  - {name: twice by an escape, arguments: '{"amount": 1, "\u0061mount": 900}', want: deny invalid_arguments}
  - {name: beside a twin, arguments: '{"amount": 1, "Amount": 900}', want: deny invalid_arguments, message: letter case}
  - name: beside a twin in a wide object
    arguments: '{"amount":1,"a":0,"b":0,"c":0,"d":0,"e":0,"f":0,"g":0,"h":0,"i":0,"j":0,"k":0,"l":0,"m":0,"n":0,"o":0,"p":0,"AMOUNT":900}'
    want: deny invalid_arguments
  - {name: twins that no rule reads, arguments: '{"amount": 1, "env": {"proxy": 1, "PROXY": 2, "Amount": 3}}', want: allow full_autonomy}
  - {name: a second document, arguments: '{"amount": 1} {"amount": 900}', want: deny invalid_arguments}
  - {name: not an object, arguments: '[900]', want: deny invalid_arguments}
  - {name: cut short, arguments: '{"amount": 1', want: deny invalid_arguments}
  - {name: a lone surrogate, arguments: '{"amount": 1, "a": "\ud800"}', want: deny invalid_arguments}
  - {name: digits that no rule reads are kept, arguments: '{"amount": 10.10, "id": 9007199254740993123456789}', want: allow full_autonomy}
