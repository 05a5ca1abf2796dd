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
    # service > apiserver > worker > workflows > activities > runs, turns > gate > internal > policy > proto.
    # A layer imports only what its rule allows, so a new top-level package must be given a place first.
    # Tests, and the packages named *test that serve them, may reach up.
    depguard:
      rules:
        service:
          files: ["${base-path}/service/**", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow:
            - github.com/holdpoint/holdpoint/service
            - github.com/holdpoint/holdpoint/apiserver
            - github.com/holdpoint/holdpoint/worker
            - github.com/holdpoint/holdpoint/activities
            - github.com/holdpoint/holdpoint/runs
            - github.com/holdpoint/holdpoint/turns
            - github.com/holdpoint/holdpoint/gate
            - github.com/holdpoint/holdpoint/internal
            - github.com/holdpoint/holdpoint/policy
            - github.com/holdpoint/holdpoint/proto
          deny:
            - {pkg: github.com/holdpoint/holdpoint/, desc: imports point down}
        apiserver:
          files: ["${base-path}/apiserver/**", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow:
            - github.com/holdpoint/holdpoint/apiserver
            - github.com/holdpoint/holdpoint/runs
            - github.com/holdpoint/holdpoint/turns
            - github.com/holdpoint/holdpoint/gate
            - github.com/holdpoint/holdpoint/internal
            - github.com/holdpoint/holdpoint/policy
            - github.com/holdpoint/holdpoint/proto
          deny:
            - {pkg: github.com/holdpoint/holdpoint/, desc: imports point down}
        worker:
          files: ["${base-path}/worker/**", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow:
            - github.com/holdpoint/holdpoint/workflows
            - github.com/holdpoint/holdpoint/activities
            - github.com/holdpoint/holdpoint/runs
            - github.com/holdpoint/holdpoint/turns
            - github.com/holdpoint/holdpoint/gate
            - github.com/holdpoint/holdpoint/internal
            - github.com/holdpoint/holdpoint/policy
            - github.com/holdpoint/holdpoint/proto
          deny:
            - {pkg: github.com/holdpoint/holdpoint/, desc: imports point down}
        workflows:
          files: ["${base-path}/workflows/**", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow:
            - github.com/holdpoint/holdpoint/activities
            - github.com/holdpoint/holdpoint/internal/store
            - github.com/holdpoint/holdpoint/proto
          deny:
            - {pkg: github.com/holdpoint/holdpoint/, desc: imports point down}
        activities:
          files: ["${base-path}/activities/**", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow:
            - github.com/holdpoint/holdpoint/runs
            - github.com/holdpoint/holdpoint/turns
            - github.com/holdpoint/holdpoint/gate
            - github.com/holdpoint/holdpoint/internal
            - github.com/holdpoint/holdpoint/policy
            - github.com/holdpoint/holdpoint/proto
          deny:
            - {pkg: github.com/holdpoint/holdpoint/, desc: imports point down}
        gate:
          files: ["${base-path}/gate/**", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow:
            - github.com/holdpoint/holdpoint/gate
            - github.com/holdpoint/holdpoint/internal
            - github.com/holdpoint/holdpoint/policy
            - github.com/holdpoint/holdpoint/proto
          deny:
            - {pkg: github.com/holdpoint/holdpoint/, desc: imports point down}
        runs-and-turns:
          files: ["${base-path}/runs/**", "${base-path}/turns/**", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow:
            - github.com/holdpoint/holdpoint/turns/model
            - github.com/holdpoint/holdpoint/gate
            - github.com/holdpoint/holdpoint/internal
            - github.com/holdpoint/holdpoint/policy
            - github.com/holdpoint/holdpoint/proto
          deny:
            - {pkg: github.com/holdpoint/holdpoint/, desc: imports point down}
        internal:
          files: ["${base-path}/internal/**", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow:
            - github.com/holdpoint/holdpoint/internal
            - github.com/holdpoint/holdpoint/client$
            - github.com/holdpoint/holdpoint/examples$
            - github.com/holdpoint/holdpoint/policy
            - github.com/holdpoint/holdpoint/proto
          deny:
            - {pkg: github.com/holdpoint/holdpoint/, desc: imports point down}
        libraries:
          files: ["${base-path}/client/**", "${base-path}/policy/**", "${base-path}/proto/**", "!$test", "!**/*test/*.go"]
          list-mode: lax
          allow:
            - github.com/holdpoint/holdpoint/client$
          deny:
            - {pkg: github.com/holdpoint/holdpoint/, desc: imports point down}
        pure-policy:
          files: ["${base-path}/policy/**", "!$test"]
          deny:
            - {pkg: net/http, desc: policy does no I/O}
            - {pkg: os$, desc: policy does no I/O}
            - {pkg: database/sql, desc: policy does no I/O}
        temporal-server:
          files: ["!**/internal/embedded/temporal/**"]
          deny:
            - {pkg: go.temporal.io/server, desc: it takes minutes to build; only internal/embedded/temporal imports it}
        sql:
          files: ["!**/internal/store/**", "!**/internal/embedded/**", "!${base-path}/bench/**", "!${base-path}/chaos/**", "!$test"]
          deny:
            - {pkg: github.com/jackc/pgx, desc: SQL is in internal/store}
        gin:
          files: ["!${base-path}/apiserver/**", "!$test"]
          deny:
            - {pkg: github.com/gin-gonic, desc: only apiserver knows of Gin}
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
