export CGO_ENABLED := 0

.PHONY: bench build test test-integration lint docs

build: ## Build ./prism.
	go build -o prism ./cmd/prism

test: ## Run the tests that need only Go.
	go test ./...

test-integration: ## Run them together with those against installed programs; .ci/run lists the programs.
	go test -tags integration ./...

bench: build ## Measure prism beside its peers. ROWS='Cold|Refresh' picks rows; BENCH_DATA=folder adds real series.
	BENCH_PRISM=$(CURDIR)/prism BENCH_DATA=$(abspath $(BENCH_DATA)) go test -tags bench -count 1 -timeout 30m -v -run '$(ROWS)' ./internal/bench

lint:
	golangci-lint run

docs: ## Rewrite the generated pages under docs/.
	go test ./cmd/prism -run TestGeneratedDocs -update-docs
