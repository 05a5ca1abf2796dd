configuration: |
  users: [{email: requester@example.com, role: owner}]
  agents:
    - {name: free, level: full}
    - {name: watched}
    - {name: reader, level: read_only, auto_approve: [{source: bank, tool: pay}]}
    - {name: seeded, auto_approve: [{source: bank, tool: pay}]}
    - {name: pinned, level: full, always_ask: [{source: bank, tool: pay}, {source: search, tool: get}]}
  sources:
    - {name: bank, mcp: UPSTREAM}
    - {name: shop, mcp: UPSTREAM, trust_reads: true}
    - {name: search, mcp: UPSTREAM, capability: web_search}
    - {name: knowledge, mcp: UPSTREAM, capability: knowledge_retrieval}
    - {name: files, mcp: UPSTREAM, capability: files}
    - {name: memory, mcp: UPSTREAM, capability: memory}
    - {name: http, mcp: UPSTREAM, capability: http_client}
    - {name: code, mcp: UPSTREAM, capability: code_runner}
    - {name: browser, mcp: UPSTREAM, capability: browser}
    - {name: sandbox, mcp: UPSTREAM, capability: sandbox}
    - {name: computer, mcp: UPSTREAM, capability: computer}
    - {name: plugins, mcp: UPSTREAM, capability: plugin_builder}
    - {name: skills, mcp: UPSTREAM, capability: skill_builder}
    - {name: flows, mcp: UPSTREAM, capability: workflow_builder}
  servers:
    - {name: main, sources: [bank, shop, search, knowledge, files, memory, http, code, browser, sandbox, computer, plugins, skills, flows]}
    - {name: attended, sources: [bank], on_pause: hold}
statements:
  - {says: all of web search is read, agent: watched, tool: search__rm, tier: read, want: allow read_tier}
  - {says: all of knowledge retrieval is read, agent: watched, tool: knowledge__pay, tier: read, want: allow read_tier}
  - {says: listing files is read, agent: watched, tool: files__ls, tier: read, want: allow read_tier}
  - {says: removing files is act, tool: files__rm, tier: act, want: allow full_autonomy}
  - {says: recall is read, agent: watched, tool: memory__recall, tier: read, want: allow read_tier}
  - {says: the rest of memory is act, tool: memory__rm, tier: act, want: allow full_autonomy}
  - {says: the HTTP client is act even for a GET, tool: http__get, tier: act, want: allow full_autonomy}
  - {says: the code runner is act, tool: code__read, tier: act, want: allow full_autonomy}
  - {says: all of the browser is act, tool: browser__read, tier: act, want: allow full_autonomy}
  - {says: the sandbox is privileged, tool: sandbox__ls, tier: privileged, want: allow full_autonomy}
  - {says: the computer is privileged, tool: computer__ls, tier: privileged, want: allow full_autonomy}
  - {says: the plugin builder is privileged, tool: plugins__ls, tier: privileged, want: allow full_autonomy}
  - {says: the skill builder is privileged, tool: skills__ls, tier: privileged, want: allow full_autonomy}
  - {says: the workflow builder is privileged, tool: flows__ls, tier: privileged, want: allow full_autonomy}
  - {says: a connector's tool is act whatever it says, tool: bank__read, tier: act, want: allow full_autonomy}
  - {says: an admin can trust a source's reads, agent: watched, tool: shop__read, tier: read, want: allow read_tier}
  - {says: supervised is the default and pauses act, agent: watched, tool: bank__pay, want: hold supervised, unattended: true, by: level}
  - {says: supervised pauses privileged, agent: watched, tool: sandbox__ls, want: hold supervised, unattended: true}
  - {says: read-only reads, agent: reader, tool: search__get, want: allow read_tier}
  - {says: no list rescues read-only, agent: reader, tool: bank__pay, want: deny read_only}
  - {says: read-only denies privileged, agent: reader, tool: sandbox__ls, want: deny read_only}
  - {says: a seed stands in for a user who has not answered, agent: seeded, tool: bank__pay, want: allow auto_approve, by: auto_approve}
  - {says: pay on one source is not pay on another, agent: seeded, tool: shop__pay, want: hold supervised, unattended: true}
  - {says: always-ask pauses at full, agent: pinned, tool: bank__pay, want: hold always_ask, unattended: true, by: always_ask}
  - {says: always-ask pauses a read, agent: pinned, tool: search__get, want: hold always_ask, unattended: true}
  - {says: always-ask is for one source, agent: pinned, tool: shop__pay, want: allow full_autonomy}
  - {says: nobody can be asked over Slack, agent: watched, key: {surface: slack}, tool: bank__pay, want: deny non_interactive_surface}
  - {says: nor over Telegram, agent: watched, key: {surface: telegram}, tool: bank__pay, want: deny non_interactive_surface}
  - {says: nor over SMS, agent: pinned, key: {surface: sms}, tool: bank__pay, want: deny non_interactive_surface}
  - {says: a server can send pauses to Approvals, agent: watched, server: attended, key: {surface: slack}, tool: bank__pay, want: hold supervised}
