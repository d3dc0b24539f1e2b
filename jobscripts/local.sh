#!/usr/bin/env bash
# Sets up, builds, and runs a file on this computer's GPUs or cores.
#   jobscripts/local.sh [FILE] [halox flags]
# HALOX_RANKS sets the number of ranks. By default there is one a GPU, or one a core up to eight, with threads for
# any cores beyond those.
set -euo pipefail
# shellcheck source=jobscripts/setup.sh
source "$(dirname "$(realpath "$0")")/setup.sh"

if [[ ${1:-} == -h || ${1:-} == --help ]]; then
  sed -n '2,5s/^# //p' "$0"
  exit
fi
if (($# == 0)) || [[ $1 == -* ]]; then set -- "$halox_root/inputs/heat3d.yaml" "$@"; fi

if [[ -e $halox_root/CMakeLists.txt ]]; then
  install_for_program
  build halox_program
  halox=$halox_build/halox mpiexec=$(cached MPIEXEC_EXECUTABLE)
else # This is share/halox of an installation.
  halox=$halox_root/../../bin/halox mpiexec=mpiexec
fi

wanted_ranks() {
  local gpus=0 cores
  if have nvidia-smi; then gpus=$(nvidia-smi -L | grep -c '^GPU' || true); fi
  if ((gpus > 0)) && [[ -v CUDA_VISIBLE_DEVICES ]]; then gpus=$(echo "${CUDA_VISIBLE_DEVICES//,/ }" | wc -w); fi
  cores=$(env -u OMP_NUM_THREADS nproc)
  cores=$((cores / ${OMP_NUM_THREADS:-1}))
  echo $((gpus > 0 ? gpus : (cores > 8 ? 8 : (cores < 1 ? 1 : cores))))
}

# The count nearest to the wanted one that the file accepts: its grid may be small, or its process grid given.
fitting_ranks() {
  local check=("$halox" check --quiet "$1") wanted ranks
  while shift; do
    [[ ${1:-} != --set ]] || check+=(--set "${2:-}")
    [[ ${1:-} != --set=* ]] || check+=("$1")
  done
  wanted=$(wanted_ranks)
  for ranks in $(seq "$wanted" -1 1) $(seq $((wanted + 1)) 64); do
    "${check[@]}" --ranks "$ranks" 2>/dev/null && echo "$ranks" && return
  done
  echo 1
}

ranks=${HALOX_RANKS:-$(fitting_ranks "$@")}
((ranks > 1)) || exec "$halox" run "$@"

# For Open MPI: allow root, as in a container; let ranks share cores and use all of them; keep its banners quiet.
for setting in OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_orte_execute_quiet=1 \
  OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe \
  OMPI_MCA_hwloc_base_binding_policy=none PRTE_MCA_hwloc_default_binding_policy=none; do
  [[ -v ${setting%%=*} ]] || export "${setting?}" # The user's own settings stay.
done
exec "$mpiexec" -n "$ranks" "$halox" run "$@"
