version: 2
project_name: holdpoint

builds:
  - main: ./cmd/holdpoint
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release={{ .Version }}"]
    goos: [linux, darwin]
    goarch: [amd64, arm64]

archives:
  - formats: [tar.gz]
    files: [LICENSE, README.md, docs/**/*, docs/*.md, examples/*.yaml]

checksum:
  name_template: checksums.txt

changelog:
  disable: true
