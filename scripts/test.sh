#!/bin/sh
# Runs every test. CONTRIBUTING.md says what the race detector covers.
set -eu

# These tests play one scenario very many times. They run whole without the detector, and a sample of each runs with it.
repeating='^Test(ACrashAtAnyPointEnds|ACrashAtAnyStep|EachOperationMeetsEach|AThousandSpecs|ThePromisesHold|APipelineKeepsItsPromises|CollectionsKeepEveryBlob)'
# These break specdrop on purpose, to check the simulation itself.
sabotaging='^TestTheSeedsCatch'
packages='./tests/engine ./tests/kinds ./tests/pipelines ./tests/serving ./tests/simulation'
# These mostly wait for other programs. They start first, so that no core is idle at the end.
waiting='./tools/localenv ./tests ./tests/ui'

# Half of the detector's time would go into these packages, which work through bytes that nobody else has. They reach
# specdrop's own values only by way of reflect and the runtime, which stay watched as long as nothing is inlined (-l).
set --
for parser in encoding/json encoding/xml regexp/... strconv internal/strconv unicode/... go.yaml.in/...; do
	set -- "$@" "-gcflags=$parser=-race=false -l -dwarf=false"
done

# One package more than there are cores, since some tests wait for a server. `make lint` runs vet.
flags="-p $(($(getconf _NPROCESSORS_ONLN) + 1)) -vet=off -timeout 40m"
# This spares the compiler and the linker much of their garbage collection.
export GOGC=400

# shellcheck disable=SC2086 # The flags and the packages are lists.
{
	go test $flags -run "$repeating|$sabotaging" $packages
	SPECDROP_SAMPLED_TESTS=$repeating GORACE=atexit_sleep_ms=0 \
		go test $flags -race '-gcflags=all=-dwarf=false -d=checkptr=0' "$@" -skip "$sabotaging" $waiting ./...
}
