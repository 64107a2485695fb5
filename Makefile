export CGO_ENABLED := 0

.DEFAULT_GOAL := help
.PHONY: help build test lint ci race agents bench generate dist

help: ## list the targets
	@grep -E '^[a-z]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | expand -t 10

build: ## build bin/starter and bin/worker
	go build -o bin/ ./starter ./worker

dist: ## build the packages into dist/; TARGETS=here builds only this machine's
	.ci/install-packagers
	packaging/dist

test: ## run the tests that need only Go and git
	go test ./...

lint: ## run golangci-lint, go vet and workflowcheck
	.ci/lint

ci: ## install the outside programs, lint, and run the tests that need them too
	.ci/run

race: ## run the tests, and the binaries under them, with the race detector (it needs a C compiler)
	CGO_ENABLED=1 GOFLAGS="$$(go env GOFLAGS) -race" go test -timeout 60m ./...

agents: ## wake all the real agent CLIs against a mock model
	.ci/install-agents
	go test -count=1 -timeout 30m -tags outside,allagents ./tests/agents/...

bench: ## measure Rouse beside pueue and task-spooler, and through each interface
	.ci/install-peers
	go test -count=1 -timeout 90m -tags bench -v ./tests/bench

generate: ## rewrite the OpenAPI file and the SDKs' generated files
	go test ./internal/api -run OpenAPI -update
	.ci/install-sdk && .ci/generate-sdk
