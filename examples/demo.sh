#!/bin/sh
# On simulated clouds, drops the example spec and changes its image, and then takes two releases through a pipeline.
# Usage: demo.sh PATH-TO-SPECDROP
set -eu
specdrop=$1
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
spec=$dir/specs/shop/web.yaml

say() { printf '\n== %s\n' "$1"; }

# ends_with runs a command that is meant to end with a status other than 0.
ends_with() {
	want=$1 got=0
	shift
	"$@" || got=$?
	[ "$got" -eq "$want" ]
}

say "Drop examples/shop/specs/shop/web.yaml: three clouds converge"
cp -R "$(dirname "$0")/shop/specs" "$dir/"
"$specdrop" run --dir "$dir" --sandbox --once
"$specdrop" status --dir "$dir" shop/web.yaml

say "Drop it again: nothing is written"
"$specdrop" run --dir "$dir" --sandbox --once

say "Change the image, and preview that"
sed 's/ami-0a11c0de00000a001/ami-0a11c0de00000a002/' "$spec" >"$dir/next.yaml"
"$specdrop" plan --dir "$dir" --as shop/web.yaml "$dir/next.yaml"

say "Drop the change: one update, then one roll"
mv "$dir/next.yaml" "$spec"
"$specdrop" run --dir "$dir" --sandbox --once

say "Drop examples/pipeline: a pipeline, with one spec in staging and two in production"
stages=$dir/stages
mkdir "$stages"
cp -R "$(dirname "$0")/pipeline/specs" "$stages/"
"$specdrop" run --dir "$stages" --sandbox --once >/dev/null
"$specdrop" plan --dir "$stages" "$stages/specs/pipeline.yaml"

say "Release a good image: it soaks in staging, and waits for approval"
ends_with 3 "$specdrop" set --dir "$stages" pipeline.yaml image=ami-0a11c0de00000a002 --wait

say "Approve it: production takes it, one spec at a time"
plan=$("$specdrop" status --dir "$stages" pipeline.yaml | sed -n 's/^To let release 1 go on: .* //p')
"$specdrop" approve --dir "$stages" pipeline.yaml "$plan" --wait

say "Release a bad image: staging fails and goes back, and production never sees it"
ends_with 1 "$specdrop" set --dir "$stages" pipeline.yaml image=ami-unhealthy --wait
ends_with 1 "$specdrop" status --dir "$stages" pipeline.yaml
