#!/usr/bin/env bash
# Qualifies a GPU machine, with no network: builds for its card, then runs doctor, each method on device buffers, the
# same-bits tests, compute-sanitizer and bench. The results go to one folder, fit to attach to a bug report.
#   tests/gpu.sh [--rehearse] [FOLDER]
# --rehearse takes the emulator, and runs the sanitizer's commands without the sanitizer.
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
  gpus=${HALOX_EMULATED_GPUS:-1} exclusive=${HALOX_EMULATED_EXCLUSIVE:-}
  options=() programs="halox-emulated ${suites[*]}"
  export HALOX_EMULATED_MPI=${HALOX_EMULATED_MPI:-aware} HALOX_EMULATED_MEMORY_MB=1024
elif nvidia-smi -L 2>/dev/null | grep -q '^GPU'; then
  suffix='' suites=(gpu-tests) size=() edges=16,64,256
  ask_gpus() { nvidia-smi --query-gpu="$1" --format=csv,noheader; }
  gpus=$(ask_gpus name | wc -l) exclusive=$(ask_gpus compute_mode | grep -i exclusive || true)
  [[ ! -v CUDA_VISIBLE_DEVICES ]] || gpus=$(wc -w <<<"${CUDA_VISIBLE_DEVICES//,/ }")
  # Under MPS, ranks can share such a GPU after all.
  if nvidia-cuda-mps-control <<<get_default_active_thread_percentage &>/dev/null; then exclusive=''; fi
  cards=$(ask_gpus compute_cap | tr -d . | sort -un)
  options=(-DCMAKE_CUDA_ARCHITECTURES="$(paste -sd ';' <<<"$cards")")
  # For a card that this nvcc does not know, the default build has PTX or advice.
  if grep -qvxF "$(nvcc --list-gpu-code | tr -dc '0-9\n')" <<<"$cards"; then options=(); fi
  programs="halox_program gpu-tests"
else
  say "no GPU is visible to nvidia-smi. Run this on a GPU node, or give --rehearse; tests/run.sh needs none."
  exit 1
fi
halox=$halox_build/halox$suffix
launch=$tests/support/launch.sh
mkdir -p "$results"
failed=0

ranks=8 left_out='Messages*:Convergence*:Conservation*:Cases*published*:Stress*:*RankCount/single'
if [[ -n $exclusive ]]; then # Such a GPU takes one process.
  ranks=$((gpus < ranks ? gpus : ranks)) left_out+=':*OnAnotherGpu'
fi
pair=$((ranks > 1 ? 2 : 1))

note() { echo "$*" | tee -a "$results/summary.txt"; }

# step NAME SECONDS COMMAND...    A step that fails or hangs is noted, and the rest go on.
step() {
  local name=$1 limit=$2 began=$SECONDS outcome=passed
  shift 2
  timeout --kill-after=5 "$limit" "$@" 2>&1 | { head -c 2000000 && cat >/dev/null; } >"$results/$name.log" || {
    if ((PIPESTATUS[0] == 124)); then outcome="FAILED: out of time"; else outcome=FAILED; fi
    failed=$((failed + 1))
  }
  note "$(printf '%-24s %4d s  %s' "$name" $((SECONDS - began)) "$outcome")"
}

# sanitize TOOL CASE [METHOD]
sanitize() {
  local name=$1-$2${3:+-$3} path="method: ${3:-p2p, buffers: host}"
  local tool=(compute-sanitizer --tool "$1" --error-exitcode 1 --report-api-errors no)
  ! $rehearse || tool=()
  if ! $rehearse && ! have compute-sanitizer; then
    step "$name" 5 sh -c 'echo "compute-sanitizer is not on the PATH; it comes with the CUDA Toolkit"; exit 1'
    return
  fi
  # Deep halos with overlap reach every kernel; staging keeps the MPI library's own CUDA calls out of the report.
  step "$name" 20 "$launch" -n "$pair" "${tool[@]}" "$halox" run "$tests/cases/$2.yaml" --set parallel.backend=cuda \
    --set "exchange={$path, depth: 3, overlap: true}"
}

: >"$results/summary.txt"
! $rehearse || note "A rehearsal on the emulator: no GPU ran any of this."
{ uname -a; nvidia-smi; nvidia-smi topo -m; nvcc --version; mpiexec --version; } &>"$results/machine.txt" || true
built=true
build "$programs" -DHALOX_TESTS=ON -DHALOX_CUDA=ON -DFETCHCONTENT_UPDATES_DISCONNECTED=ON "${options[@]}" || built=false
cp "$halox_build/build.log" "$results/"
$built || { note "build FAILED, so nothing else ran" && exit 1; }
HALOX_MPIEXEC=$(cached MPIEXEC_EXECUTABLE)
export HALOX_MPIEXEC HALOX_TRIAL=$halox-trial HALOX_TEST_RANKS=$ranks HALOX_TEST_DRAWS=60 HALOX_CACHE=$halox_build/tests/cache

if ((pair == 2)); then
  step doctor 150 "$halox" doctor --launcher "$(printf %q "$launch") -n 2" --timeout 8 --report "$results/doctor.json"
  step device-buffers 120 "$tests/gpu_paths.sh" "$halox" "$results/doctor.log"
  note "$(<"$results/device-buffers.log")"
else
  note "FAILED: nothing ran between ranks, since the one GPU is in exclusive mode. Start MPS, or ask for two GPUs."
  failed=$((failed + 1))
fi
for suite in "${suites[@]}"; do
  step "$suite" 240 "$launch" -n "$ranks" "$halox_build/$suite" --gtest_filter="-$left_out"
  sed -n 's/^left out: /  &/p' "$results/$suite.log" | tee -a "$results/summary.txt"
done
sanitize memcheck heat-3d-boundaries
sanitize memcheck wave-3d
sanitize memcheck system-shot
sanitize memcheck poisson-multigrid
sanitize memcheck heat-3d-boundaries ipc
sanitize racecheck heat-3d-boundaries
for depth in 1 2; do # One rank has the card to itself: the kernels, beside a device copy.
  step "kernel-depth-$depth" 10 "$halox" bench "$tests/bench/heat.yaml" "${size[@]}" --edges 8 --set parallel.backend=cuda \
    --set "exchange={method: p2p, buffers: host, depth: $depth}" --report "$results/kernel-depth-$depth.json"
done
step bench 40 "$launch" -n "$pair" "$halox" bench "$tests/bench/heat.yaml" "${size[@]}" --edges "$edges" \
  --set parallel.backend=cuda --report "$results/bench.json"

say "$failed steps failed; the results are in $results"
((failed == 0))
