#!/bin/sh
# Drops the example spec on simulated clouds, then changes its image. Usage: demo.sh PATH-TO-SPECDROP
set -eu
specdrop=$1
dir=$(mktemp -d)
trap 'rm -rf "$dir"' EXIT
spec=$dir/specs/shop/web.yaml

say() { printf '\n== %s\n' "$1"; }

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
