#!/usr/bin/env bash
# Sets up, builds, and runs the tests. --all adds the long ones. Other arguments go to ctest, as in: -R cli
set -euo pipefail
# shellcheck source=jobscripts/setup.sh
source "$(dirname "$(realpath "$0")")/../jobscripts/setup.sh"

selection=(--label-exclude long)
if [[ ${1:-} == --all ]]; then selection=() && shift; fi

install_for_tests
python=(-DHALOX_PYTHON=OFF)
if [[ ${HALOX_TEST_PYTHON:-} != OFF ]] && python3 -c 'import nanobind, mpi4py, numpy' 2>/dev/null; then
  python=(-DHALOX_PYTHON=ON -DPython_EXECUTABLE="$(command -v python3)")
fi
build all -DHALOX_TESTS=ON "${python[@]}"
has_cuda() { grep -q '"cuda": "ON"' "$halox_build/tests/options.json"; }
how_to_get_cuda="put nvcc from CUDA 12 or later on the PATH (conda-forge has it; no GPU is needed), and run this again"
if [[ -n ${CI:-} ]] && ! has_cuda; then
  say "CI must test the GPU code, and this build has none; $how_to_get_cuda"
  exit 1
fi

left_out=$halox_build/tests/left-out.txt
: >"$left_out"
status=0
ctest --test-dir "$halox_build" --output-on-failure --no-tests=error --parallel 2 "${selection[@]}" "$@" || status=$?
[[ ! -s $left_out ]] || { say "these tests were left out:" && sed 's/^/  /' "$left_out" >&2; }
if ! has_cuda; then
  say "NO GPU CODE WAS TESTED, since this build has no CUDA. Left out: the tests listed above, those marked Disabled," \
    "and the runs on device memory in exchange.* and solver.*. To get them, $how_to_get_cuda."
fi
exit "$status"
