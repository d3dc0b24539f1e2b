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

# The sbatch flags that ask for a node's GPUs with a rank each, or for its cores.
# Every rank sees all GPUs of its node: hiding the others would break transfers between them.
resources_for() {
  local partition=$cpu_partition
  resources=(--ntasks-per-node="$ranks_per_node" --cpus-per-task="$threads_per_rank")
  if [[ $1 == gpu ]]; then
    partition=$gpu_partition
    resources=(--ntasks-per-node="$gpus_per_node" --gpus-per-node="$gpus_per_node" --cpus-per-task="$cpus_per_gpu")
  fi
  resources+=(${account:+--account="$account"} ${partition:+--partition="$partition"} "${sbatch_flags[@]}")
}

# begin_job gpu|cpu "$@"
# Where the script was started by hand, submits it with the site's settings and exits; sbatch flags may come first
# in its arguments, ended by --. In the job, loads the modules and returns.
begin_job() {
  resources_for "$1"
  shift
  if [[ $(realpath "$(dirname "$0")") == "$(realpath "$here")" ]]; then
    if [[ " $* " == *" -- "* ]]; then
      while [[ $1 != -- ]]; do resources+=("$1") && shift; done
      shift
    fi
    exec sbatch "${resources[@]}" "$(realpath "$0")" "$@"
  fi
  set +u # Module systems read unset variables.
  load_modules
  set -u
  # Some versions of srun do not inherit --cpus-per-task.
  export SRUN_CPUS_PER_TASK=${SLURM_CPUS_PER_TASK:-1}
}
