defaults:
  schema:
    type: object
    required: [amount]
    properties:
      amount: {type: number, maximum: 999.5}
      kind: {enum: [full, part]}
      lines: {type: array, items: {$ref: "#/$defs/line"}}
      tags: {type: object, additionalProperties: {type: string}}
    $defs:
      line: {allOf: [{properties: {sku: {type: string}, next: {$ref: "#/$defs/line"}}}]}
cases:
  - {name: fits, arguments: '{"amount":5,"tags":{"Amount":"a"},"extra":1}', want: hold supervised}
  - {name: checked before a pause opens, want: deny invalid_arguments, message: amount is required}
  - {name: checked before a hold opens, source_rules: [{actions: [{hold: {}}]}], arguments: '{"amount":"5"}', want: deny invalid_arguments, message: "amount must be of type number, not string"}
  - {name: checked after the rewrites, source_rules: [{actions: [{default: {amount: 1}}]}], final: '{"amount":1}', want: hold supervised}
  - {name: a rewrite that does not fit, source_rules: [{actions: [{set: {kind: all}}]}], arguments: '{"amount":1}', want: deny invalid_arguments, message: 'kind must be one of ["full","part"]'}
  - {name: exact bounds, arguments: '{"amount":999.50000000000000000001}', want: deny invalid_arguments, message: at most 999.5}
  - {name: a path through a list, arguments: '{"amount":1,"lines":[{},{"sku":1}]}', want: deny invalid_arguments, message: lines.1.sku must}
  - {name: a key that is data is not named, arguments: '{"amount":1,"tags":{"4111":1}}', want: deny invalid_arguments, message: tags.* must}
  - {name: a twin of a declared key, arguments: '{"amount":1,"KIND":"all"}', want: deny invalid_arguments, message: differs from kind only in letter case}
  - {name: a twin behind references, arguments: '{"amount":1,"lines":[{"next":{"SKU":1}}]}', want: deny invalid_arguments, message: differs from sku}
  - {name: both spellings declared, schema: {properties: {id: {}, ID: {}}}, arguments: '{"id":1,"ID":2}', want: hold supervised}
