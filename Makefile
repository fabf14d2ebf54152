COMMIT  := $(shell git describe --always --dirty 2>/dev/null)
LDFLAGS := -X github.com/zkhavoc/zkhavoc/internal/build.commit=$(COMMIT)

.PHONY: build install test lint images bench dist clean

build:
	go build -ldflags '$(LDFLAGS)' -o bin/zkhavoc ./cmd/zkhavoc

install:
	go install -ldflags '$(LDFLAGS)' ./cmd/zkhavoc

# Ends with a count of the tests, and the reason for each that was skipped.
test:
	go run gotest.tools/gotestsum@v1.13.0 --format pkgname -- -timeout 12m ./...

lint:
	go vet ./...
	golangci-lint run ./...

images:
	docker/images.sh

# One package at a time, so that no benchmark shares a core. BENCH narrows the choice.
BENCH ?= .
bench:
	go test -p 1 -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 1h ./...

# A package for this platform, or for the one that GOOS and GOARCH name.
dist:
	rm -rf dist/zkhavoc
	CGO_ENABLED=0 go build -trimpath -ldflags '-s $(LDFLAGS)' -o dist/zkhavoc/ ./cmd/zkhavoc
	cp -R README.md CHANGELOG.md docs dist/zkhavoc/
	tar -C dist -czf dist/zkhavoc-$(COMMIT)-$$(go env GOOS)-$$(go env GOARCH).tar.gz zkhavoc

clean:
	rm -rf bin dist
