# What `holdpoint init cursor` starts from: see docs/coding-agents.md.
agents:
  - name: cursor
    level: supervised

servers:
  - name: cursor-mcp   # init adds the MCP servers that it imports
    agent: cursor
    on_pause: hold   # without this, a call over MCP that would pause is denied
