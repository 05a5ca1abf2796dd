configuration: |
  workspace: {disabled_tools: [{source: bank, tool: get}]}
  users:
    - {email: requester@example.com, role: owner}
    - {email: limited@example.com, ceiling: write, disabled_tools: [{source: bank, tool: ls}]}
  agents:
    - {name: free, level: full}
    - {name: seeded, auto_approve: [{source: bank, tool: get}]}
    - {name: frozen, level: full, frozen: true}
  sources:
    - {name: bank, mcp: UPSTREAM, trust_reads: true}
    - {name: shop, mcp: UPSTREAM, behaviours: {rm: write}}
  servers:
    - {name: main, sources: [bank, shop]}
    - {name: staff, sources: [bank], groups: [staff]}
statements:
  - {says: account_delete_self is refused, tool: bank__account_delete_self, want: deny hardline, by: hardline}
  - {says: bulk_credential_export is refused in any case, tool: shop__Bulk_Credential_Export, want: deny hardline}
  - {says: tenant_scope_bypass is refused, tool: bank__tenant_scope_bypass, want: deny hardline}
  - {says: mass_principal_revoke is refused before anything else, agent: frozen, tool: bank__mass_principal_revoke, want: deny hardline}
  - {says: a frozen agent cannot even read, agent: frozen, tool: bank__read, want: deny frozen}
  - {says: the denylist comes before the level, tool: bank__get, want: deny authority_denied, by: disabled_tools on the workspace}
  - {says: and before the allowlists, agent: seeded, tool: bank__get, want: deny authority_denied}
  - {says: the denylist is keyed on source and tool, tool: shop__get, want: allow full_autonomy}
  - {says: a user has a denylist, user: limited@example.com, tool: bank__ls, want: deny authority_denied, by: user limited@example.com}
  - {says: which is theirs alone, tool: bank__ls, want: allow read_tier}
  - {says: a user has a ceiling, user: limited@example.com, tool: bank__rm, want: deny over_ceiling}
  - {says: an admin can override a behaviour, user: limited@example.com, tool: shop__rm, want: allow full_autonomy}
  - {says: a key has a ceiling, key: {ceiling: read}, tool: bank__pay, want: deny over_ceiling}
  - {says: a key can be narrowed to tools, key: {tools: [shop__pay]}, tool: bank__pay, want: deny outside_key}
  - {says: and then calls those, key: {tools: [shop__pay]}, tool: shop__pay, want: allow full_autonomy}
  - {says: a key can be narrowed to servers, key: {servers: [staff]}, tool: bank__pay, want: deny outside_key}
  - {says: a server can be for some groups, user: limited@example.com, server: staff, tool: bank__pay, want: deny outside_key}
  - {says: digits are kept, tool: bank__typed, arguments: '{"id":9007199254740993,"amount":10.10}', want: allow full_autonomy, shows: '9007199254740993,"amount":10.10'}
  - {says: the schema is checked, tool: bank__typed, arguments: '{"amount":"9"}', want: deny invalid_arguments, message: amount must be}
  - {says: a key cannot come twice, tool: bank__pay, arguments: '{"a":1,"a":2}', want: deny invalid_arguments}
  - {says: nor in another letter case, tool: bank__typed, arguments: '{"amount":1,"AMOUNT":2}', want: deny invalid_arguments}
