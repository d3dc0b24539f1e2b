#!/usr/bin/env bash
# Qualifies a GPU machine, with no network. The most valuable steps come first, and each has a time limit of its own.
#   tests/gpu.sh [--quick | --steps NAME,...] [--rehearse] [FOLDER]
# --quick     builds only the program, and runs the steps that fit in five minutes with the build, on 16 cores
# --steps     runs those, in the order given; --list names them all
# --rehearse  takes the emulator and small grids, and runs the sanitizer's commands without the sanitizer
# The results go to FOLDER and, after every step, to FOLDER.tar.gz, which is fit to attach to a bug report.
set -euo pipefail
tests=$(dirname "$(realpath "$0")")
export HALOX_BUILD=${HALOX_BUILD:-$tests/../build-gpu}
# shellcheck source=jobscripts/setup.sh
source "$tests/../jobscripts/setup.sh"
# shellcheck source=tests/support/gpu_steps.sh
source "$tests/support/gpu_steps.sh"

refuse() { say "$*" && exit 2; }

rehearse=false chosen=("${all_steps[@]}") results=gpu-results-$(date +%Y%m%d-%H%M%S)
while (($# > 0)); do
  case $1 in
    --rehearse) rehearse=true ;;
    --quick) chosen=("${quick_steps[@]}") ;;
    --steps=*) IFS=', ' read -ra chosen <<<"${1#*=}" ;;
    --steps) IFS=', ' read -ra chosen <<<"${2:-}" && { (($# < 2)) || shift; } ;;
    --list) for name in "${all_steps[@]}"; do printf '%-22s %3d s\n' "$name" "${limits[$name]}"; done && exit ;;
    -h | --help) sed -n '2,7s/^# //p' "$0" && exit ;;
    -*) refuse "there is no option $1; --help lists them" ;;
    *) results=$1 ;;
  esac
  shift
done
((${#chosen[@]} > 0)) || refuse "--steps needs names, from: ${all_steps[*]}"
for name in "${chosen[@]}"; do
  [[ " ${all_steps[*]} " == *" $name "* ]] || refuse "there is no step '$name'; the steps are: ${all_steps[*]}"
done

read -ra options <<<"${HALOX_CMAKE_FLAGS:-}"
[[ -e $halox_build/CMakeCache.txt ]] || options+=(-DHALOX_HDF5=OFF -DHALOX_PNG=OFF -DHALOX_FORTRAN=OFF)
if $rehearse; then
  gpus=${HALOX_EMULATED_GPUS:-1} exclusive=${HALOX_EMULATED_EXCLUSIVE:-}
  halox=$halox_build/halox-emulated programs=halox-emulated suites="exchange-tests-emulated solver-tests-emulated"
  options+=(-DHALOX_TESTS=ON)
elif nvidia-smi -L 2>/dev/null | grep -q '^GPU'; then
  ask_gpus() { nvidia-smi --query-gpu="$1" --format=csv,noheader; }
  gpus=$(ask_gpus name | wc -l) exclusive=$(ask_gpus compute_mode | grep -i exclusive || true)
  [[ ! -v CUDA_VISIBLE_DEVICES ]] || gpus=$(wc -w <<<"${CUDA_VISIBLE_DEVICES//,/ }")
  # Under MPS, ranks can share such a GPU after all.
  if nvidia-cuda-mps-control <<<get_default_active_thread_percentage &>/dev/null; then exclusive=''; fi
  cards=$(ask_gpus compute_cap | tr -d . | sort -un)
  # For a card that this nvcc does not know, the default build has PTX or advice.
  grep -qvxF "$(nvcc --list-gpu-code | tr -dc '0-9\n')" <<<"$cards" ||
    options+=(-DCMAKE_CUDA_ARCHITECTURES="$(paste -sd ';' <<<"$cards")")
  # A machine that has just started may report little free memory, and would then build on one core.
  export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(($(nproc) < 16 ? $(nproc) : 16))}
  halox=$halox_build/halox programs=halox_program suites=gpu-tests
else
  say "no GPU is visible to nvidia-smi. Run this on a GPU node, or give --rehearse; tests/run.sh needs none."
  exit 1
fi
if [[ ${chosen[*]} == *suite-* ]]; then programs+=" $suites" && options+=(-DHALOX_TESTS=ON); fi

# Ranks that share a card take turns on it at every wait, so there are no more than the scenarios need.
ranks=$((gpus > 8 ? 8 : gpus < 4 ? 4 : gpus))
[[ -z $exclusive ]] || ranks=$((gpus < ranks ? gpus : ranks)) # Such a GPU takes one process.
pair=$((ranks > 1 ? 2 : 1))

mkdir -p "$results"
results=$(realpath "$results")
note() { echo "$*" | tee -a "$results/summary.txt"; }
archive() {
  tar -C "${results%/*}" -czf "$results.tar.gz.part" -- "${results##*/}" && mv "$results.tar.gz.part" "$results.tar.gz"
}

: >"$results/summary.txt"
! $rehearse || note "A rehearsal on the emulator: no GPU ran any of this."
{ uname -a; nvidia-smi; nvidia-smi topo -m; nvcc --version; mpiexec --version; } &>"$results/machine.txt" || true
built=true
build "$programs" -DHALOX_CUDA=ON -DFETCHCONTENT_UPDATES_DISCONNECTED=ON "${options[@]}" || built=false
cp "$halox_build/build.log" "$results/"
$built || { note "build FAILED, so nothing else ran" && archive && exit 1; }
note "$(printf '%-22s %4d s' build "$SECONDS")"

HALOX_MPIEXEC=$(cached MPIEXEC_EXECUTABLE)
export HALOX_MPIEXEC HALOX_TRIAL=$halox-trial HALOX_TEST_RANKS=$ranks HALOX_CACHE=$halox_build/tests/cache
if $rehearse; then
  export HALOX_EMULATED_MEMORY_MB=1024 mpi=aware
  if "${HALOX_MPIEXEC%/*}/ompi_info" --parsable --all 2>/dev/null | grep 'built_with_cuda_support:value:true' >/dev/null; then
    export LD_LIBRARY_PATH=$halox_build/driver${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} mpi=real
  fi
  export HALOX_EMULATED_MPI=${HALOX_EMULATED_MPI:-$mpi}
fi

failed=0
for name in "${chosen[@]}"; do
  began=$SECONDS limit=${HALOX_STEP_SECONDS:-${limits[$name]}} status=0
  # The trap makes the inner shell outlast a launcher that ignores the first signal, so that the second reaches it.
  # The output is cut, since a broken MPI can print without end.
  timeout --kill-after=3 "$limit" bash -c "$(declare -p tests halox halox_build rehearse ranks pair exclusive results)
    trap 'exit 124' TERM && set -euo pipefail && source \"\$tests/support/gpu_steps.sh\" && run_step $name" </dev/null 2>&1 |
    { head -c 2000000 && cat >/dev/null; } >"$results/$name.log" || status=${PIPESTATUS[0]}
  case $status in
    0) outcome=passed ;;
    "$not_offered") outcome="not offered" ;;
    124 | 137) outcome="FAILED: out of time" ;;
    *) outcome=FAILED ;;
  esac
  [[ $outcome != FAILED* ]] || failed=$((failed + 1))
  note "$(printf '%-22s %4d s  %s' "$name" $((SECONDS - began)) "$outcome")"
  sed -n -e 's/^finding: /  /p' -e 's/^left out: /  &/p' "$results/$name.log" | tee -a "$results/summary.txt"
  archive
done
say "$failed steps failed; the results are in $results.tar.gz"
((failed == 0))
