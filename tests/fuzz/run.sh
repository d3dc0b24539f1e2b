#!/usr/bin/env bash
# Fuzzes the readers, starting from the project's own run files and references. A finding is left in the build folder.
#   tests/fuzz/run.sh BUILD [libFuzzer flags]      as in: tests/fuzz/run.sh build-sanitize -max_total_time=1200
set -euo pipefail
fuzz=$(dirname "$(realpath "$0")")
root=$fuzz/../..
build=$(realpath "${1:?give a folder that was built with the sanitize preset}")
corpus=$(mktemp -d)
trap 'rm -rf "$corpus"' EXIT

cp "$root"/tests/cases/*.yaml "$root"/inputs/large/*.yaml "$fuzz"/seeds/* "$corpus"
for file in "$root"/inputs/*.yaml; do
  reference=$root/inputs/reference/${file##*/}
  [[ -e $reference ]] || reference=/dev/null
  { cat "$file" && printf '\f' && cat "$reference"; } >"$corpus/input-${file##*/}"
done
"$build/fuzz-readers" -dict="$fuzz/words.dict" -max_len=6000 -timeout=20 -rss_limit_mb=1500 \
  -entropic_scale_per_exec_time=1 -artifact_prefix="$build/" "${@:2}" "$corpus"
