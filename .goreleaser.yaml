version: 2
project_name: holdpoint

builds:
  - main: ./cmd/holdpoint
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X github.com/holdpoint/holdpoint/internal/version.stamp={{ .Version }}"]
    goos: [linux, darwin]
    goarch: [amd64, arm64]

archives:
  - formats: [tar.gz]
    wrap_in_directory: true
    # The manual, with all that it links to and the configuration's schema.
    files:
      - LICENSE
      - README.md
      - docs
      - apiserver/slack/manifest.yaml
      - examples/policy
      - examples/*.{yaml,ts,json}
      - examples/{claude-code,curl,cursor,langgraph,openai-agents,python,refund,temporal}/*
      - {src: internal/cli/completion/scripts/holdpoint.bash, dst: completions/holdpoint.bash}
      - {src: internal/cli/completion/scripts/holdpoint.fish, dst: completions/holdpoint.fish}
      - {src: internal/cli/completion/scripts/holdpoint.zsh, dst: completions/_holdpoint}

checksum:
  name_template: checksums.txt

changelog:
  disable: true
