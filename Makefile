export CGO_ENABLED := 0

.PHONY: build test test-integration lint docs

build: ## Build ./prism.
	go build -o prism ./cmd/prism

test: ## Run the tests that need only Go.
	go test ./...

test-integration: ## Run them together with those against installed programs; .ci/run lists the programs.
	go test -tags integration ./...

lint:
	golangci-lint run

docs: ## Rewrite the generated pages under docs/.
	go test ./cmd/prism -run TestGeneratedDocs -update-docs
