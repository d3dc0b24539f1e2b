#!/usr/bin/env bash
# Installs what is missing, builds, and runs the tests. --all adds the long ones. Other arguments go to ctest, as in: -R cli
set -euo pipefail
tests=$(dirname "$(realpath "$0")")
# shellcheck source=jobscripts/setup.sh
source "$tests/../jobscripts/setup.sh"
# shellcheck source=tests/support/tools.sh
source "$tests/support/tools.sh"

selection=(--label-exclude long)
if [[ ${1:-} == --all ]]; then selection=() && shift; fi

# Where a tool cannot be had, the tests that need it are left out and listed. In CI they fail.
install_for_tests
((${#selection[@]} > 0)) || install_for_long_tests
python=(-DHALOX_PYTHON=OFF)
if [[ ${HALOX_TEST_PYTHON:-} != OFF ]] && python3 -c 'import nanobind, mpi4py, numpy' 2>/dev/null; then
  python=(-DHALOX_PYTHON=ON -DPython_EXECUTABLE="$(command -v python3)")
fi
build all -DHALOX_TESTS=ON "${python[@]}"
has_cuda() { grep -q '"cuda": "ON"' "$halox_build/tests/options.json"; }
how_to_get_cuda="put nvcc from CUDA 12 or later, or micromamba, on the PATH (no GPU is needed), and run this again"
if [[ -n ${CI:-} ]] && ! has_cuda; then
  say "CI must test the GPU code, and this build has none; $how_to_get_cuda"
  exit 1
fi

left_out=$halox_build/tests/left-out.txt
: >"$left_out"
without_conda=()
if has_cuda && ! { grep -q '"open_mpi": "1"' "$halox_build/tests/options.json" && install_mpi openmpi5 && install_mpi openmpi4; }; then
  echo "those on real CUDA-aware MPIs: they need a build with Open MPI, and micromamba, mamba or conda" >>"$left_out"
  [[ -z ${CI:-} ]] || { say "CI must run $(<"$left_out")" && exit 1; }
  without_conda=(--exclude-regex 'openmpi|cli\.(main_job|whole_jobs|real_)')
fi
status=0
ctest --test-dir "$halox_build" --output-on-failure --no-tests=error --parallel "${CTEST_PARALLEL_LEVEL:-2}" \
  "${selection[@]}" "${without_conda[@]}" "$@" || status=$?
[[ ! -s $left_out ]] || { say "these tests were left out:" && sed 's/^/  /' "$left_out" >&2; }
if ! has_cuda; then
  say "NO GPU CODE WAS TESTED, since this build has no CUDA. Left out: the tests listed above, those marked Disabled," \
    "and the runs on device memory in exchange.* and solver.*. To get them, $how_to_get_cuda."
fi
exit "$status"
