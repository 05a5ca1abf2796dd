# yaml-language-server: $schema=../docs/holdpoint.schema.json

# A starter configuration. It needs nothing but a running Holdpoint:
#
#   holdpoint apply -f examples/holdpoint.yaml
#   holdpoint user set-password owner@example.com
#   holdpoint key create --user owner@example.com --agent assistant
#
# Then connect an agent to /mcp/main with that key. docs/configuration.md has every field.

# workspace:
#   target: {webhook: "${SLACK_WEBHOOK}"}   # who is told that a call is waiting

users:
  - {email: owner@example.com, role: owner}

agents:
  - name: assistant
    level: supervised   # reads go through; anything else waits for a person

sources:
  - name: memory
    builtin: {kind: memory}

  # - name: files
  #   trust_reads: true
  #   mcp: {command: [npx, -y, "@modelcontextprotocol/server-filesystem", /srv/docs]}

  # - name: crm
  #   mcp: {url: "https://crm.example.com/mcp", headers: {Authorization: "Bearer ${CRM_TOKEN}"}}

servers:
  - name: main
    sources: [memory]
    agent: assistant
    on_pause: hold   # without this, a call over MCP that would pause is denied
    rules:
      - name: hold deletes
        match: {behaviour: delete}
        actions:
          - hold: {}
