#!/usr/bin/env bash
# Part of gpu.sh. Says for each method whether it really ran on device buffers, with the CPU's bits.
#   tests/gpu_paths.sh HALOX DOCTOR.log
# Fails if the MPI offers a method device buffers and halox staged, or if a graph was asked for and none ran: tests of
# the bits alone would pass without either.
set -euo pipefail
tests=$(dirname "$(realpath "$0")")
halox=$1 doctor=$2
run=("$tests/support/launch.sh" -n 2 "$halox" run "$tests/cases/heat-3d-boundaries.yaml")

# The device column of doctor's table.
finding() { sed -nE "s/^  $1 +(works|wrong data|refused|crashed|hung|not applicable) +([a-z]+( [a-z]+)?)  .*/\2/p" "$doctor"; }
checksum() { sed -n 's/.*, checksum //p' <<<"$1"; }

says_yes=false
if grep -q 'the library says yes' "$doctor" && ! grep -qE 'the library says (no|unknown)' "$doctor"; then says_yes=true; fi
on_cpu=$(checksum "$("${run[@]}" --set parallel.backend=cpu)")
failed=0

for path in p2p persistent neighbor rma-fence rma-pscw rma-put rma-get partitioned ipc ipc+graph nccl nccl+graph; do
  method=${path%+graph} graph=false
  [[ $path == "$method" ]] || graph=true
  absence=$(sed -n "s/^  $method is not applicable: //p" "$doctor")
  if [[ -n $absence ]]; then
    printf '  %-12s %s\n' "$path" "not offered: $absence"
    continue
  fi

  # A library's yes promises sends. Windows are on offer where one works in plain MPI.
  plain=ring offered=$says_yes
  [[ $method != rma-* ]] || plain=win-create offered=false
  [[ $(finding "$plain") != works && $(finding "$method") != works ]] || offered=true
  buffers=auto
  if $offered && grep -q 'the library says no' "$doctor"; then buffers=device; fi # Only that overrules a no.

  exchange="exchange={method: $method, buffers: $buffers, graph: $graph, timeout: 10}"
  summary=$("${run[@]}" --set parallel.backend=cuda --set "$exchange" 2>&1) || summary+=$'\nfailed'
  reason=$(sed -n 's/^  exchange  [^:]*: //p' <<<"$summary")
  if [[ -z $(finding "$method") || $(finding "$method") == "not applicable" ]]; then
    verdict="FAILED: doctor did not try it on a GPU"
  elif [[ $summary == *$'\nfailed' ]]; then
    verdict="FAILED: $(grep -m 1 'error' <<<"$summary" || echo "the run did not finish")"
  elif [[ -z $on_cpu || $(checksum "$summary") != "$on_cpu" ]]; then
    verdict="FAILED: its checksum is not the CPU's"
  elif $graph && [[ $summary != *"replayed as CUDA graphs"* ]]; then
    verdict="FAILED: no graph ran"
  elif [[ $summary == *" $method on device buffers"* ]]; then
    verdict="device buffers ran"
  elif $offered; then
    verdict="FAILED: this MPI offers device buffers, but halox staged: $reason"
  else
    verdict="staged, as this MPI does not offer device buffers: $reason"
  fi
  [[ $verdict != FAILED* ]] || failed=1
  printf '  %-12s %s\n' "$path" "$verdict"
done
exit "$failed"
