# Tools that the tests need are installed under .tools, or as system packages.
TOOLS := $(CURDIR)/.tools
export PATH := $(TOOLS)/bin:$(TOOLS)/venv/bin:$(PATH)

.PHONY: build test lint bench tools dist test-install test-container

build:
	go build -o $(TOOLS)/bin/perfnb ./cmd/perfnb

tools: $(TOOLS)/bin/actionlint
	.ci/install-tools

# The kernel's packages that run goroutines side by side are tested for races.
CONCURRENT := ./kernel ./kernel/internal/gonb ./kernel/internal/session ./kernel/internal/display
test: tools
	go test -count 1 -timeout 20m $$(go list ./... | grep -vxF "$$(go list $(CONCURRENT))")
	go test -count 1 -timeout 20m -race $(CONCURRENT)

lint: tools $(TOOLS)/bin/golangci-lint
	go mod tidy -diff
	go vet -tags bench ./...
	golangci-lint run --build-tags bench ./...
	ruff check --no-cache .
	mypy --strict --cache-dir $(TOOLS)/mypy $$(find runners -name 'perfnb_*.py')
	$(CC) -fsyntax-only -Wall -Wextra -Werror runners/internal/external/clocks/preload.c
	shellcheck action/install action/prepare .ci/dist .ci/install-tools .ci/run .ci/test-* .ci/with-settings .ci/container/*.sh
	GOOS=darwin GOARCH=arm64 go build ./...

# Speed targets, each a ratio against a peer. BENCH selects some by name.
BENCH ?= .
bench: tools $(TOOLS)/peers/requirements.txt
	.ci/install-tools /usr/share/benchmark/compare.py:libbenchmark-tools /usr/lib/python3/dist-packages/scipy:python3-scipy
	go test -tags bench -p 1 -count 1 -timeout 3h -v -run '^TestTarget.*($(BENCH))' \
		$$(grep -rl --include '*_test.go' '^//go:build bench' . | xargs -n 1 dirname | sort -u)

# Release archives. VERSION overrides the tag's, and PLATFORMS chooses some, such as linux/amd64.
dist:
	.ci/dist

# These two start from empty caches and take minutes, so `make test` leaves them out.
test-install:
	.ci/test-install

test-container:
	.ci/test-container

$(TOOLS)/bin/golangci-lint: .ci/lint/go.mod
	cd .ci/lint && go build -o $@ github.com/golangci/golangci-lint/v2/cmd/golangci-lint

# Only the speed targets need these Python packages, whose requirements must not change the tests'.
$(TOOLS)/peers/requirements.txt: .ci/peers.txt
	python3 -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	cp $< $@

# actionlint has a module of its own, so that golangci-lint's requirements cannot change its YAML parser.
$(TOOLS)/bin/actionlint: .ci/lint/actionlint/go.mod
	cd .ci/lint/actionlint && go build -o $@ github.com/rhysd/actionlint/cmd/actionlint
