# shellcheck shell=bash
# What the sbatch scripts share. Sourced, with $here naming this folder.

: "${here:?}"
export HALOX_JOBSCRIPTS=$here
# shellcheck source=jobscripts/site.sh
source "$here/site.sh"
# shellcheck source=/dev/null
[[ -z ${HALOX_SITE:-} ]] || source "$HALOX_SITE"

# The program: $HALOX, or that of the checkout or installation that holds this folder.
halox=${HALOX:-$here/../build/halox}
[[ -n ${HALOX:-} || -x $halox ]] || halox=$here/../../../bin/halox
[[ -x $halox ]] || {
  echo "halox: no program found; build it with jobscripts/local.sh, or name it in HALOX" >&2
  exit 1
}

# Submits the calling script with the site's settings. sbatch flags may come first in the arguments, ended by --.
submit() {
  local partition=$cpu_partition flags=(--ntasks-per-node="$ranks_per_node" --cpus-per-task="$threads_per_rank")
  if [[ $run_on == gpu ]]; then
    # Every rank sees all GPUs of its node: hiding the others would break transfers between them.
    partition=$gpu_partition
    flags=(--ntasks-per-node="$gpus_per_node" --gpus-per-node="$gpus_per_node" --cpus-per-task="$cpus_per_gpu")
  fi
  flags+=(${account:+--account="$account"} ${partition:+--partition="$partition"} "${sbatch_flags[@]}")
  local n
  for ((n = 1; n <= $#; n++)); do
    [[ ${!n} == -- ]] && flags+=("${@:1:n-1}") && shift "$n" && break
  done
  exec sbatch "${flags[@]}" "$(realpath "$0")" "$@"
}

launch() { "${launcher[@]}" "$@"; }

# begin_job gpu|cpu|site "$@"
# Where the script was started by hand, submits it and exits. In the job, loads the modules and sets node_ranks, and
# the halox flags in placement.
# shellcheck disable=SC2034
begin_job() {
  [[ $1 == site ]] || run_on=$1
  shift
  [[ $(realpath "$(dirname "$0")") != "$(realpath "$here")" ]] || submit "$@"
  set +u # Module systems read unset variables.
  load_modules
  set -u

  placement=(--set parallel.backend=cuda)
  [[ $run_on == gpu ]] || placement=(--set parallel.backend=cpu)
  [[ $run_on == gpu || -z ${SLURM_CPUS_PER_TASK:-} ]] || export OMP_NUM_THREADS=${OMP_NUM_THREADS:-$SLURM_CPUS_PER_TASK}
  export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1} # Some versions of srun do not inherit it.
  node_ranks=${SLURM_NTASKS_PER_NODE:-$(((${SLURM_NTASKS:-1} + SLURM_JOB_NUM_NODES - 1) / SLURM_JOB_NUM_NODES))}
  if [[ $run_on == gpu && -z ${SLURM_NTASKS:-} ]]; then # Plain sbatch, with GPUs asked for and no tasks.
    node_ranks=${SLURM_GPUS_ON_NODE:-1}
    launcher+=(--ntasks-per-node="$node_ranks" --overcommit)
  fi
}
