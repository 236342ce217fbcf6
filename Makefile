# Works with GNU make 3.81. `make` alone lists the targets.
FUNCTIONS := upload trigger schedule worker chat
TOOLS := $(CURDIR)/.tools
WEB_LINT := $(TOOLS)/web-lint/node_modules/.bin
CDK := npx --yes aws-cdk@2.1149.0 --no-notices
LAMBDA_BUILD := GOOS=linux GOARCH=arm64 CGO_ENABLED=0 go build -tags lambda.norpc -trimpath -ldflags='-s -w'
WITH_NODE := PATH="$$PATH:$(TOOLS)/node/bin" CDK_DISABLE_CLI_TELEMETRY=true CDK_DISABLE_VERSION_CHECK=1
PLATFORMS := linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
VERSION = $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
SEEDS := 10000
FUZZTIME := 1m
LOCAL_DIR := .local-env
BUILD_LOCAL_ENV := go build -o build/localenv ./tools/localenv
LOCAL_ENV = build/localenv -dir "$(LOCAL_DIR)"
CHECK_FORMAT = files=$$(gofmt -l */) && test -z "$$files" || { echo "gofmt is not content with: $$files"; exit 1; }
# What `make check` leaves to `make test`: all that needs moto, the largest specs, and the crash matrix.
SLOW_PACKAGES := cli/doctor|platform/aws|spec/spectest
SLOW_TESTS := AgainstMoto|TestACrashAtAnyPoint|TestAThousandSpecs
# Only a debugger reads DWARF, and it slows the compiler. The tests' own builds and the linter share what this compiles.
test lint: export GOFLAGS := $(shell go env GOFLAGS) -gcflags=all=-dwarf=false

.PHONY: help demo check test soak fuzz bench conformance live-test lint build cli functions dist localenv local-env local-env-stop invoke tools bootstrap deploy clean

help:
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "make %-15s %s\n", $$1, $$2 }' Makefile

demo: cli ## Drop an example spec on simulated clouds. Needs only Go
	sh examples/demo.sh build/specdrop

check: ## Check gofmt and run the quicker tests, for use while you work. Needs only Go
	@$(CHECK_FORMAT)
	sh scripts/offline.sh go test -skip '$(SLOW_TESTS)' $$(go list ./shared/... ./tests/engine ./tests/kinds | grep -Ev '/($(SLOW_PACKAGES))$$')

test: tools ## Run every test, on loopback only, and most with the race detector
	$(WITH_NODE) sh scripts/offline.sh sh scripts/test.sh

soak: ## Run the simulation on SEEDS: a count, or a range such as 17-17
	sh scripts/offline.sh env SPECDROP_SEEDS="$(SEEDS)" go test -v -count=1 -timeout 3h -run 'TestThePromisesHold|TestAPipelineKeepsItsPromises|TestCollectionsKeepEveryBlobThatIsInUse' ./tests/simulation

fuzz: ## Run each fuzz target for FUZZTIME
	sh scripts/fuzz.sh "$(FUZZTIME)"

bench: ## Measure speed and memory, beside OpenTofu. Needs what conformance does
	sh scripts/install.sh "$(TOOLS)" moto tofu
	sh scripts/offline.sh go run ./tests/bench -only "$(ONLY)"

conformance: ## Run OpenTofu against the sandbox. Needs micromamba, and 1.4 GB in .tools/
	sh scripts/install.sh "$(TOOLS)" tofu
	sh scripts/offline.sh go test -tags conformance -count=1 -timeout 20m ./tests/conformance

live-test: ## Compare real clouds with the sandbox, after asking. See docs/live-test.md
	go build -o build/livetest ./tools/livetest
	@exec build/livetest -clean "$$CLEAN"

lint: ## Run golangci-lint and go vet, check gofmt and go.mod, and check the page with TypeScript and Biome
	sh scripts/install.sh "$(TOOLS)" lint node web-lint
	cd shared/cli/ui && $(WITH_NODE) "$(WEB_LINT)/tsc" --project . && $(WITH_NODE) "$(WEB_LINT)/biome" check --error-on-warnings
	GOLANGCI_LINT_CACHE="$(TOOLS)/lint-cache" "$(TOOLS)/lint/bin/golangci-lint" run ./...
	go vet ./...
	@$(CHECK_FORMAT)
	go mod tidy -diff

build: cli functions ## Build the CLI, and each function for arm64, into build/

functions:
	for name in $(FUNCTIONS); do $(LAMBDA_BUILD) -o build/$$name/bootstrap ./functions/$$name || exit; done

cli:
	go build -o build/specdrop ./cmd/specdrop

dist: functions ## Pack the CLI for each of PLATFORMS, and the functions, into dist/
	sh scripts/dist.sh "$(VERSION)" $(PLATFORMS)

local-env: localenv ## Start moto and the sandbox for the functions. WITH=emulator does without sam
	test -n "$${SPECDROP_MOTO-}" || sh scripts/install.sh "$(TOOLS)" moto
	@$(LOCAL_ENV) -with "$$WITH" start

invoke: localenv ## Invoke FUNCTION=upload with EVENT=events/upload/put.json there, and print the status
	@$(LOCAL_ENV) invoke "$$FUNCTION" "$$EVENT"

local-env-stop: ## Stop the local environment, and forget what was in it
	@test ! -d "$(LOCAL_DIR)" || { { test -x build/localenv || $(BUILD_LOCAL_ENV); } && $(LOCAL_ENV) stop; }

localenv:
	@$(BUILD_LOCAL_ENV)

# `sam build` runs build-<LogicalId>: build-Upload, build-Worker.
build-%:
	$(LAMBDA_BUILD) -o "$(or $(ARTIFACTS_DIR),$(error $@ is for sam build; use make build))/bootstrap" ./functions/$$(echo $* | tr '[:upper:]' '[:lower:]')

tools: ## Install into .tools/ what the tests need and the machine lacks
	sh scripts/install.sh "$(TOOLS)" moto node cfn-lint iam-simulate actionlint chromium

bootstrap: ## Prepare an AWS account and region for CDK, once
deploy: ## Deploy to AWS with CDK. CDK_ARGS go to its command
bootstrap deploy: build
	sh scripts/install.sh "$(TOOLS)" node
	cd infra && $(WITH_NODE) $(CDK) $@ $(CDK_ARGS)

clean: local-env-stop ## Remove what was built, but not .tools/
	rm -rf build dist .local-env .aws-sam infra/cdk.out
