# The cases in docs/policy-testing.md are written for this. It is for `policy test`, not for `apply`.
users:
  - {email: owner@example.com, role: owner}
  - {email: finance@example.com, groups: [finance]}
  - {email: support@example.com}
agents:
  - {name: support}
sources:
  - name: files
    trust_reads: true
    mcp: {command: [a-command-that-is-never-started]}
  - name: crm
    mcp: {url: "https://crm.example.com/mcp", headers: {Authorization: "Bearer ${CRM_TOKEN}"}}
    rules:
      - {name: slow down, actions: [{limit: {calls: 1, per: 1m}}]}
  - name: billing
    openapi: {file: openapi/billing.yaml, url: "https://billing.example.com"}
    rules:
      - name: big refunds
        match: {tool: createRefund, when: "args.amount > 100"}
        actions: [{hold: {approvers: ["group:finance"]}}]
      - {name: euros, match: {method: POST}, actions: [{default: {currency: EUR}}]}
      - {name: no card numbers, actions: [{redact: [card.number]}]}
servers:
  - {name: main, sources: [files, crm, billing]}
