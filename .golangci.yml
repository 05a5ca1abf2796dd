version: "2"

run:
  timeout: 20m
  allow-parallel-runners: true

linters:
  default: standard # errcheck, govet, ineffassign, staticcheck, unused
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - gosec
    - makezero
    - nilnesserr
    - noctx
    - nolintlint
    - revive
    - sloglint
    - testifylint
    - unconvert
    - usestdlibvars
    - usetesting
    - wastedassign

  settings:
    # service > apiserver > worker > workflows > activities > gate > internal > policy > proto.
    # Tests, and the packages named *test that serve them, may reach up.
    depguard:
      rules:
        temporal-server:
          files: ["!**/internal/embedded/temporal/**"]
          deny:
            - {pkg: go.temporal.io/server, desc: it takes minutes to build; only internal/embedded/temporal imports it}
        apiserver:
          files: ["${base-path}/apiserver/**", "!$test", "!**/*test/*.go"]
          deny:
            - {pkg: github.com/holdpoint/holdpoint/service, desc: imports point down}
        worker:
          files: ["${base-path}/worker/**", "!$test", "!**/*test/*.go"]
          deny:
            - {pkg: github.com/holdpoint/holdpoint/service, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/apiserver, desc: imports point down}
        workflows:
          files: ["${base-path}/workflows/**", "!$test", "!**/*test/*.go"]
          deny:
            - {pkg: github.com/holdpoint/holdpoint/service, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/apiserver, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/worker, desc: imports point down}
        activities:
          files: ["${base-path}/activities/**", "!$test", "!**/*test/*.go"]
          deny:
            - {pkg: github.com/holdpoint/holdpoint/service, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/apiserver, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/worker, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/workflows, desc: imports point down}
        gate:
          files: ["${base-path}/gate/**", "!$test", "!**/*test/*.go"]
          deny:
            - {pkg: github.com/holdpoint/holdpoint/service, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/apiserver, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/worker, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/workflows, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/activities, desc: imports point down}
        internal:
          files: ["${base-path}/internal/**", "!$test", "!**/*test/*.go"]
          deny:
            - {pkg: github.com/holdpoint/holdpoint/service, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/apiserver, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/worker, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/workflows, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/activities, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/gate, desc: imports point down}
        policy:
          files: ["${base-path}/policy/**", "!$test", "!**/*test/*.go"]
          deny:
            - {pkg: github.com/holdpoint/holdpoint/service, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/apiserver, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/worker, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/workflows, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/activities, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/gate, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/internal, desc: imports point down}
            - {pkg: net/http, desc: policy does no I/O}
            - {pkg: os$, desc: policy does no I/O}
            - {pkg: database/sql, desc: policy does no I/O}
        proto:
          files: ["${base-path}/proto/**", "!$test", "!**/*test/*.go"]
          deny:
            - {pkg: github.com/holdpoint/holdpoint/service, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/apiserver, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/worker, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/workflows, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/activities, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/gate, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/internal, desc: imports point down}
            - {pkg: github.com/holdpoint/holdpoint/policy, desc: imports point down}
    gosec:
      excludes:
        - G104 # errcheck's job
        - G204 # running the commands that an operator configures is the product's job
        - G304 # and so is reading the files that they name
        - G702 # G204 again, by taint analysis
        - G703 # G304 again
    nolintlint:
      require-explanation: true
      require-specific: true
    testifylint:
      disable: [float-compare, go-require]

  exclusions:
    presets: [std-error-handling]
    rules:
      # Tests talk to servers of their own and end with their process.
      - path: _test\.go$
        linters: [bodyclose, gosec, noctx]
      - path: _test\.go$
        linters: [errcheck]
        source: '^\s*(go|defer) '

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/holdpoint/holdpoint]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
