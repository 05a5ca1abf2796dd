# A starter policy for `holdpoint hook claude-code`: see docs/coding-agents.md.
# Reading is free. Everything else asks, until you allow that tool for the session or that call for good.
agents:
  - name: claude-code
    level: supervised

sources:
  - name: claude-code
    trust_reads: true
    local:
      undeclared: true   # a tool that is not listed here asks, and counts as one that deletes
      tools:
        - {name: Bash, behaviour: delete}
        - {name: Write, behaviour: write}
        - {name: Edit, behaviour: write}
        - {name: MultiEdit, behaviour: write}
        - {name: NotebookEdit, behaviour: write}
        - {name: WebFetch, behaviour: write}   # an address can carry data out
        - {name: WebSearch, behaviour: write}
        - {name: Read, behaviour: read}
        - {name: Glob, behaviour: read}
        - {name: Grep, behaviour: read}
        - {name: TodoWrite, behaviour: read}
    rules:
      # These two read text, so they stop a mistake and not a disguise. Keep the data directory out of the agent's reach.
      - name: no commands about Holdpoint or the hook
        match:
          when: >-
            has(args.command) && args.command.matches(r'(?i)holdpoint|\.claude|managed-settings|disableAllHooks')
        actions:
          - deny: Commands may not touch Holdpoint, its key or Claude Code's settings. Ask the user to do this.
      - name: no files of Holdpoint or the hook
        match:
          when: >-
            [args.?file_path.orValue(''), args.?notebook_path.orValue(''), args.?path.orValue(''), args.?glob.orValue('')].exists(path,
              path.matches(r'(?is)holdpoint|\.claude.*(settings|hooks|\.json)|managed-settings|/proc/.*environ'))
        actions:
          - deny: The files of Holdpoint and Claude Code's settings are off limits. Ask the user to do this.
      - name: no listings of Holdpoint or the hook
        match:
          tool: Glob   # its pattern is a path, and Grep's is not
          when: >-
            args.?pattern.orValue('').matches(r'(?is)holdpoint|\.claude.*(settings|hooks|\.json)|managed-settings|/proc/.*environ')
        actions:
          - deny: The files of Holdpoint and Claude Code's settings are off limits. Ask the user to do this.

      # A rule's hold asks every time, whatever was allowed for the session.
      - name: commands that are hard to undo
        match:
          tool: Bash
          when: >-
            args.command.matches(r'(?s)\b(sudo|rm|dd|mkfs|curl|wget|ssh|scp)\b|\bgit\b.*\b(push|reset|clean)\b')
        actions:
          - hold: {expires: 10m}
      - name: writes that run later
        match:
          behaviour: write
          when: >-
            args.?file_path.orValue('').matches(r'(?i)(^|[/\\])\.(git|github|ssh|env|mcp\.json)\b')
        actions:
          - hold: {expires: 10m}
      - name: writes to shell profiles
        match:
          behaviour: write
          when: >-
            args.?file_path.orValue('').matches(r'(?i)(^|\W)\.(bash_\w+|(ba|z|k|c|tc)shrc|z?(profile|login|logout)|zshenv|envrc)\b|\.config[/\\]+fish\b|/etc/(profile|bash|zsh|fish)')
        actions:
          - hold: {expires: 10m}
      - name: commands about shell profiles
        match:
          tool: Bash
          when: >-
            args.command.matches(r'(?i)(^|\W)\.(bash_\w+|(ba|z|k|c|tc)shrc|z?(profile|login|logout)|zshenv|envrc)\b|\.config[/\\]+fish\b|/etc/(profile|bash|zsh|fish)')
        actions:
          - hold: {expires: 10m}

servers:
  - name: claude-code
    sources: [claude-code]
    on_pause: hold
  - name: claude-code-mcp   # `holdpoint init claude-code` adds the MCP servers that it imports
    agent: claude-code
    on_pause: hold
