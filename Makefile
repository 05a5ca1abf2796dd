.DEFAULT_GOAL := help

SHELL := bash
.SHELLFLAGS := -ec

# Installs the programs that the checks need, if they are missing, and puts them on PATH.
WITH_TOOLS := source .ci/install;

PACKAGES ?= ./...
NPM_TOOLS := $(patsubst %/package-lock.json,%/node_modules/.package-lock.json,$(wildcard */package-lock.json))

.PHONY: help run demo build test lint generate bench chaos

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z]+:.*## / { printf "  make %-9s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)

run: build ## Start Holdpoint with its own PostgreSQL and Temporal; flags go in ARGS
	bin/holdpoint serve $(ARGS)

demo: build ## Start a throwaway Holdpoint with a call waiting for approval
	bin/holdpoint demo $(ARGS)

build: ## Build bin/holdpoint; the first build takes some minutes
	go build -o bin/holdpoint ./cmd/holdpoint

test: $(NPM_TOOLS) ## Test PACKAGES on a throwaway PostgreSQL and Temporal; flags go in ARGS
	$(WITH_TOOLS) go run ./cmd/testservices go test -timeout 20m $(ARGS) $(PACKAGES)

lint: $(NPM_TOOLS) ## Check the Go, TypeScript and Python code and the protobuf contract
	go vet $(PACKAGES)
	$(WITH_TOOLS) golangci-lint run $(PACKAGES)
	git ls-files '*tsconfig.json' | xargs -r -n 1 e2e/node_modules/.bin/tsc --noEmit --project
	$(WITH_TOOLS) mypy --strict examples/python
	$(WITH_TOOLS) cd proto && buf lint

generate: ## Write the code that comes from .templ and .proto files; commit it
	go tool templ generate
	$(WITH_TOOLS) cd proto && buf generate

bench: build ## Measure calls through Holdpoint beside direct calls; flags go in ARGS
	go run ./bench --holdpoint bin/holdpoint $(ARGS)

chaos: build ## Break replicas, PostgreSQL and Temporal under load and check the promises; flags go in ARGS
	$(WITH_TOOLS) go run ./chaos $(ARGS)

%/node_modules/.package-lock.json: %/package-lock.json
	cd $* && npm ci --ignore-scripts --no-audit --no-fund
