# shellcheck shell=bash disable=SC2034,SC2154 # gpu.sh reads the lists, and sets what the steps use.
# The steps of gpu.sh. A step's lines that start with "finding: " go to the summary.

# Each step's limit in seconds, in the order of their worth. Those of the quick ones add up to three minutes.
quick_limits=(sends:25 window:25 staged:20 kernels:30 memcheck:30 ipc:25 graphs:25)
other_limits=(bench:60 doctor:150 methods:150 memcheck-wave:30 memcheck-system:30 memcheck-multigrid:30 memcheck-ipc:30
  racecheck:30 arrays:90 suite-completion:90 suite-ghosts:90 suite-methods:90 suite-streams:90 suite-library:60 suite-kernels:60
  suite-cases:120 suite-solver:120)
quick_steps=("${quick_limits[@]%:*}")
all_steps=("${quick_steps[@]}" "${other_limits[@]%:*}")
declare -A limits
for entry in "${quick_limits[@]}" "${other_limits[@]}"; do limits[${entry%:*}]=${entry#*:}; done
not_offered=77

launch() { "$tests/support/launch.sh" -n "$@"; }
finding() { echo "finding: $*"; }

needs_two_ranks() {
  ((pair == 2)) && return
  finding "nothing ran between ranks, since the one GPU is in exclusive mode. Start MPS, or ask for two GPUs."
  return 1
}

# main_job EXCHANGE    Runs inputs/heat3d.yaml against its reference, and leaves what it printed in $summary.
main_job() {
  local job=("$halox" run "$tests/../inputs/heat3d.yaml") status=0
  if $rehearse; then # The CPU writes the reference of a smaller job.
    job+=(--set grid.cells=24x24x12 --set time.steps=9 --set output=null --set "validate.reference=$results/small.yaml")
    [[ -e $results/small.yaml ]] || launch 1 "${job[@]}" --set parallel.backend=cpu --write-reference "$results/small.yaml"
  fi
  # The step's log gets each line at once, in case the job hangs.
  { summary=$(launch "$pair" "${job[@]}" --set parallel.backend=cuda --set "exchange={$1}" --report "$results/$step.json" 2>&1 |
    tee /dev/fd/3 | tail -n 200); } 3>&1 || status=$?
  sed -n -E 's/^(  exchange  +|  speed  +|halox: error: )/finding: /p' <<<"$summary"
  ((status == 0)) && [[ $summary == *"validation  passed"* ]]
}

# on_device_buffers METHOD WHY_NOT    Where halox refuses them, it must stage with the right result, for that reason.
on_device_buffers() {
  needs_two_ranks
  main_job "method: $1, buffers: device" && return
  [[ $summary == *"cannot use device buffers"* ]]
  main_job "method: $1"
  [[ $summary != *"first exchange"* ]] # Transfers that pass the trial and fail between ranks are a fault.
  grep -qE "$2" "$results/$step.json"
  exit "$not_offered"
}

in_a_stream() {
  needs_two_ranks
  main_job "method: ipc, graph: $1"
  [[ $summary == *"ipc on device buffers"* ]]
  ! $1 || [[ $summary == *"replayed as CUDA graphs"* ]]
}

# time_it RANKS REPORT CELLS EDGES [FLAG...]
time_it() {
  local cells=$3 edges=$4
  if $rehearse; then cells=16 edges=8; fi
  launch "$1" "$halox" bench "$tests/bench/heat.yaml" --set "grid.cells=[$cells,$cells,$cells]" --edges "$edges" \
    --set parallel.backend=cuda "${@:5}" --report "$results/$2.json"
}

# One rank has the card to itself: the kernels, beside a device copy.
kernels() {
  for depth in 1 4; do
    time_it 1 "kernel-depth-$depth" 512 8 --set "exchange={method: p2p, buffers: host, depth: $depth}"
  done
}

# sanitize TOOL CASE [METHOD]
sanitize() {
  local tool=(compute-sanitizer --tool "$1" --error-exitcode 1 --report-api-errors no)
  if $rehearse; then
    tool=()
  elif ! command -v compute-sanitizer >/dev/null; then
    finding "compute-sanitizer is not on the PATH; it comes with the CUDA Toolkit"
    return 1
  fi
  # Deep halos with overlap reach every kernel; staging keeps the MPI library's own CUDA calls out of the report.
  launch "$pair" "${tool[@]}" "$halox" run "$tests/cases/$2.yaml" --set parallel.backend=cuda \
    --set "exchange={method: ${3:-p2p, buffers: host}, depth: 3, overlap: true}"
}

doctor() {
  needs_two_ranks
  "$halox" doctor --launcher "$(printf %q "$tests/support/launch.sh") -n 2" --timeout 8 --report "$results/doctor.json"
}

methods() {
  needs_two_ranks
  [[ -s $results/doctor.log ]] || doctor >"$results/doctor.log"
  "$tests/gpu_paths.sh" "$halox" "$results/doctor.log" | sed 's/^ */finding: /'
}

arrays() {
  local found='import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, sys.argv[1:])))'
  if $rehearse || ! python3 -c "$found" halox mpi4py cupy torch; then
    finding "it needs a real GPU, and a python3 with halox, mpi4py, CuPy and PyTorch"
    exit "$not_offered"
  fi
  needs_two_ranks
  launch "$pair" python3 -m mpi4py "$tests/bindings/gpu_arrays.py"
}

# suite exchange|solver FILTER
suite() {
  local program=$halox_build/gpu-tests left_out='*published*:*RankCount/single'
  if $rehearse; then program=$halox_build/$1-tests-emulated; fi
  [[ -z $exclusive ]] || left_out+=':*OnAnotherGpu'
  launch "$ranks" "$program" --gtest_filter="$2-$left_out"
}

run_step() {
  step=$1
  case $step in
    sends) on_device_buffers p2p '"evidence": "query"' ;; # A library's yes promises sends, but not windows.
    window) on_device_buffers rma-put '"buffers": "host"' ;;
    staged) main_job "method: p2p, buffers: host" ;;
    kernels | doctor | methods | arrays) "$step" ;;
    memcheck) sanitize memcheck heat-3d-boundaries ;;
    ipc) in_a_stream false ;;
    graphs) in_a_stream true ;;
    bench) time_it "$pair" bench 128 16,64,256 ;;
    memcheck-wave) sanitize memcheck wave-3d ;;
    memcheck-system) sanitize memcheck system-shot ;;
    memcheck-multigrid) sanitize memcheck poisson-multigrid ;;
    memcheck-ipc) sanitize memcheck heat-3d-boundaries ipc ;;
    racecheck) sanitize racecheck heat-3d-boundaries ;;
    suite-completion) suite exchange 'Exchange/Completion*:Exchange/OwnMessages*' ;;
    suite-ghosts) suite exchange 'Exchange/Ghosts*:Exchange/RandomFields*' ;;
    suite-methods) suite exchange 'Exchange/EveryMethod*' ;;
    suite-streams) suite exchange 'Exchange/InStream*' ;;
    suite-library) suite exchange 'ExchangeLibrary*:ExchangeOnGpu*:ExchangeOf*:ExchangeOnACart*:ExchangeInReverse*' ;;
    suite-kernels) suite solver 'KernelsOnGpu*' ;;
    suite-cases) suite solver '*Case*' ;;
    suite-solver) suite solver '*SameBits*:RandomProblems*OnGpu*:Strategies*OnGpu*' ;;
  esac
}
