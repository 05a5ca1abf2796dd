.DEFAULT_GOAL := help

SHELL := bash
.SHELLFLAGS := -ec

# Installs the programs that the checks need, if they are missing, and puts them on PATH.
WITH_TOOLS := source .ci/install;
WITH_GORELEASER := source .ci/goreleaser;

# The version of a build from source: the last tag, if any, and the commit.
STAMP = -ldflags "-X github.com/holdpoint/holdpoint/internal/version.stamp=$(shell git describe --tags --always --dirty 2>/dev/null)"

# The linter's cache holds paths, and one that another checkout filled makes it report generated files.
export GOLANGCI_LINT_CACHE ?= $(CURDIR)/bin/.lint-cache

PACKAGES ?= ./...
NPM_TOOLS := $(patsubst %/package-lock.json,%/node_modules/.package-lock.json,$(wildcard */package-lock.json))

.PHONY: help run demo build install release test race lint generate bench chaos

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-9s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: build ## Start Holdpoint with its own PostgreSQL and Temporal; flags go in ARGS
	bin/holdpoint serve $(ARGS)

demo: build ## Start a throwaway Holdpoint with a call waiting for approval
	bin/holdpoint demo $(ARGS)

build: ## Build bin/holdpoint; the first build takes some minutes
	go build $(STAMP) -o bin/holdpoint ./cmd/holdpoint

install: ## Build holdpoint into GOBIN, which is ~/go/bin by default
	go install $(STAMP) ./cmd/holdpoint

release: ## Build the archives for Linux and macOS into dist/, and publish nothing
	$(WITH_GORELEASER) goreleaser release --snapshot --clean --timeout 2h $(ARGS)

test: $(NPM_TOOLS) ## Test PACKAGES on a throwaway PostgreSQL and Temporal; flags go in ARGS
	$(WITH_TOOLS) go run ./cmd/testservices go test -timeout 20m $(ARGS) $(PACKAGES)

race: ## Test with the race detector on, in the binary too
	GOFLAGS=-race $(MAKE) test ARGS='-timeout 40m $(ARGS)'

lint: $(NPM_TOOLS) ## Check the Go, TypeScript and Python code and the protobuf contract
	go vet $(PACKAGES)
	$(WITH_TOOLS) golangci-lint run $(PACKAGES)
	git ls-files '*tsconfig.json' | xargs -r -n 1 e2e/node_modules/.bin/tsc --noEmit --project
	$(WITH_TOOLS) mypy --strict examples/python
	$(WITH_TOOLS) cd proto && buf lint

generate: ## Write what comes from .templ and .proto files, and the JSON Schema; commit it
	go tool templ generate
	$(WITH_TOOLS) cd proto && buf generate
	go run ./cmd/holdpoint schema >docs/holdpoint.schema.json

bench: build ## Measure calls through Holdpoint beside direct calls; flags go in ARGS
	go run ./bench --holdpoint bin/holdpoint $(ARGS)

chaos: build ## Break replicas, PostgreSQL and Temporal under load and check the promises; flags go in ARGS
	$(WITH_TOOLS) go run ./chaos $(ARGS)

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --ignore-scripts --no-audit --no-fund
