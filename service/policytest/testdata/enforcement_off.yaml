configuration: |
  workspace: {enforcement: false, disabled_tools: [{source: bank, tool: get}]}
  users: [{email: requester@example.com, role: owner}]
  agents:
    - {name: free, level: full}
    - {name: reader, level: read_only}
    - {name: watched, always_ask: [{source: bank, tool: ls}]}
  sources: [{name: bank, mcp: UPSTREAM, rules: [{match: {tool: rm}, actions: [{hold: {}}]}]}]
  servers: [{name: main, sources: [bank], on_pause: hold}]
statements:
  - {says: a pause is only noted, agent: watched, tool: bank__pay, want: allow enforcement_off, would: hold supervised}
  - {says: so is always-ask, agent: watched, tool: bank__ls, want: allow enforcement_off, would: hold always_ask}
  - {says: so is read-only, agent: reader, tool: bank__pay, want: allow enforcement_off, would: deny read_only}
  - {says: the hardline stays, tool: bank__account_delete_self, want: deny hardline}
  - {says: the denylist stays, tool: bank__get, want: deny authority_denied}
  - {says: rules stay, tool: bank__rm, want: hold rule_hold}
