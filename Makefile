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

.PHONY: snapshot release check-install

snapshot: ## Build archives and Debian packages of the working tree into dist/.
	goreleaser release --snapshot --clean --parallelism 1

release: ## The same, for a tagged commit.
	$(if $(PRISM_MAINTAINER),,$(error set PRISM_MAINTAINER to the Debian package's maintainer, as 'Name <address>'))
	goreleaser release --clean --parallelism 1

check-install: ## Install the Debian package here, try it, the archive and a fresh clone, and purge it.
	PRISM_LINUX_AMD64_ONLY=1 $(MAKE) snapshot
	go test -tags install -count 1 ./deploy/release
