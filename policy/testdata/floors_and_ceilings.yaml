defaults:
  call: {agent: {level: full}}
cases:
  - {name: hardline account_delete_self, call: {tool: {name: account_delete_self}}, want: deny hardline, by: hardline}
  - {name: hardline in another letter case, call: {tool: {name: Bulk_Credential_EXPORT}}, want: deny hardline}
  - {name: hardline with a long s, call: {tool: {name: tenant_ſcope_bypass}}, want: deny hardline}
  - name: hardline comes before everything, and no setting lifts it
    call: {tool: {name: mass_principal_revoke, tier: read}, workflow_step: true, workspace: {enforcement_off: true, frozen: true}}
    want: deny hardline
  - {name: a frozen workspace stops reads too, call: {workspace: {frozen: true}, tool: {tier: read}}, want: deny frozen, by: frozen on the workspace}
  - {name: a frozen agent stops workflow steps, call: {agent: {frozen: true}, workflow_step: true}, want: deny frozen, by: frozen on agent support}
  - name: the workspace denylist holds with enforcement off
    call: {workspace: {enforcement_off: true, disabled_tools: [{source: billing, tool: refund}]}}
    want: deny authority_denied
    by: disabled_tools on the workspace
  - name: the user's denylist holds in a workflow
    call: {workflow_step: true, user: {disabled_tools: [{source: billing, tool: "ref*"}]}}
    want: deny authority_denied
    by: disabled_tools on user member@example.com
  - name: a denylist entry is for one source
    call: {workspace: {disabled_tools: [{source: shop, tool: refund}]}}
    want: allow full_autonomy
  - {name: a key for another server, call: {key: {servers: [other]}}, want: deny outside_key, by: servers on key key_1}
  - {name: a key for another tool, call: {key: {tools: [billing__charge, shop__refund, charge]}}, want: deny outside_key}
  - {name: a key for this tool, call: {key: {servers: [main], tools: [billing__refund]}}, want: allow full_autonomy}
  - {name: a key for a bare tool name, call: {key: {tools: [refund]}}, want: allow full_autonomy}
  - {name: a key for a whole source, call: {key: {tools: ["billing__*"]}}, want: allow full_autonomy}
  - {name: a key for a served name, call: {key: {tools: [billing__a_b]}, tool: {name: a/b, served: billing__a_b}}, want: allow full_autonomy}
  - name: a tool cannot name itself into another source
    call: {key: {tools: ["files__*"]}, tool: {name: files__read}}
    want: deny outside_key
  - {name: a server for other groups, call: {server: {groups: [finance]}}, want: deny outside_key, by: groups on server main}
  - {name: a server for the user's group, call: {server: {groups: [finance]}, user: {groups: [finance]}}, want: allow full_autonomy}
  - {name: over the user's ceiling, call: {user: {ceiling: read}, key: {ceiling: delete}}, want: deny over_ceiling, by: ceiling on user member@example.com}
  - {name: over the key's ceiling, call: {key: {ceiling: write}, tool: {behaviour: delete}}, want: deny over_ceiling, by: ceiling on key key_1}
  - {name: at the ceiling, call: {key: {ceiling: write}}, want: allow full_autonomy}
  - {name: no behaviour counts as delete, call: {key: {ceiling: write}, tool: {behaviour: ""}}, want: deny over_ceiling}
