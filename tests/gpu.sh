#!/usr/bin/env bash
# Qualifies a GPU machine, with no network: builds for its card, then runs doctor, the same-bits tests,
# compute-sanitizer and bench. The results go to one folder, fit to attach to a bug report.
#   tests/gpu.sh [--rehearse] [FOLDER]
# --rehearse takes the emulated device, and runs the sanitizer's commands without the sanitizer.
set -euo pipefail
tests=$(dirname "$(realpath "$0")")
rehearse=false
if [[ ${1:-} == --rehearse ]]; then rehearse=true && shift; fi
results=${1:-gpu-results-$(date +%Y%m%d-%H%M%S)}
export HALOX_BUILD=${HALOX_BUILD:-$tests/../build-gpu}
# shellcheck source=jobscripts/setup.sh
source "$tests/../jobscripts/setup.sh"

if $rehearse; then
  suffix=-emulated suites=(exchange-tests-emulated solver-tests-emulated) size=(--set grid.cells=24x24x24) edges=8
  options=() programs="halox-emulated ${suites[*]}"
  export HALOX_EMULATED_MPI=${HALOX_EMULATED_MPI:-aware} HALOX_EMULATED_MEMORY_MB=1024
elif nvidia-smi -L 2>/dev/null | grep -q '^GPU'; then
  suffix='' suites=(gpu-tests) size=() edges=16,64,256
  architecture=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | sed -n '1s/\.//p')
  options=(-DHALOX_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES="$architecture-real") programs="halox_program gpu-tests"
else
  say "no GPU is visible to nvidia-smi. Run this on a GPU node, or give --rehearse; tests/run.sh needs none."
  exit 1
fi
halox=$halox_build/halox$suffix
launch=$tests/support/launch.sh
mkdir -p "$results"
failed=0

# step NAME SECONDS COMMAND...    A step that fails or hangs is noted, and the rest go on.
step() {
  local name=$1 limit=$2 began=$SECONDS outcome=passed
  shift 2
  timeout --kill-after=5 "$limit" "$@" 2>&1 | { head -c 2000000 && cat >/dev/null; } >"$results/$name.log" || {
    if ((PIPESTATUS[0] == 124)); then outcome="FAILED: out of time"; else outcome=FAILED; fi
    failed=$((failed + 1))
  }
  printf '%-24s %4d s  %s\n' "$name" $((SECONDS - began)) "$outcome" | tee -a "$results/summary.txt"
}

sanitize() {
  local tool=(compute-sanitizer --tool "$1" --error-exitcode 1 --report-api-errors no)
  ! $rehearse || tool=()
  if ! $rehearse && ! have compute-sanitizer; then
    step "$1-$2" 5 sh -c 'echo "compute-sanitizer is not on the PATH; it comes with the CUDA Toolkit"; exit 1'
    return
  fi
  # Deep halos with overlap reach every kernel; staging keeps the MPI library's own CUDA calls out of the report.
  step "$1-$2" 20 "$launch" -n 2 "${tool[@]}" "$halox" run "$tests/cases/$2.yaml" --set parallel.backend=cuda \
    --set "exchange={method: p2p, buffers: host, depth: 3, overlap: true}"
}

: >"$results/summary.txt"
{ uname -a; nvidia-smi; nvidia-smi topo -m; nvcc --version; mpiexec --version; } &>"$results/machine.txt" || true
built=true
build "$programs" -DHALOX_TESTS=ON -DFETCHCONTENT_UPDATES_DISCONNECTED=ON "${options[@]}" || built=false
cp "$halox_build/build.log" "$results/"
$built || { echo "build FAILED, so nothing else ran" | tee -a "$results/summary.txt" && exit 1; }
HALOX_MPIEXEC=$(cached MPIEXEC_EXECUTABLE)
export HALOX_MPIEXEC HALOX_TRIAL=$halox-trial HALOX_TEST_RANKS=8 HALOX_TEST_DRAWS=60

step doctor 110 "$halox" doctor --launcher "$(printf %q "$launch") -n 2" --timeout 4 --report "$results/doctor.json"
for suite in "${suites[@]}"; do
  step "$suite" 130 "$launch" -n 8 "$halox_build/$suite" \
    --gtest_filter='-Messages*:Convergence*:Conservation*:*published*:Stress*:*RankCount/single'
done
sanitize memcheck heat-3d-walls
sanitize memcheck wave-3d
sanitize racecheck heat-3d-walls
for depth in 1 2; do # One rank has the card to itself: the kernels, beside a device copy.
  step "kernel-depth-$depth" 10 "$halox" bench "$tests/bench/heat.yaml" "${size[@]}" --edges 8 --set parallel.backend=cuda \
    --set "exchange={method: p2p, buffers: host, depth: $depth}" --report "$results/kernel-depth-$depth.json"
done
step bench 40 "$launch" -n 2 "$halox" bench "$tests/bench/heat.yaml" "${size[@]}" --edges "$edges" \
  --set parallel.backend=cuda --report "$results/bench.json"

say "$failed steps failed; the results are in $results"
((failed == 0))
