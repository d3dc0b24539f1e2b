#!/usr/bin/env bash
# A run that outlasts the time limit: five minutes before it, halox checkpoints, and the job requeues and resumes.
# FILE needs output.directory. With output.checkpoint_every, a failed node loses little too.
#   jobscripts/long.sbatch [SBATCH FLAGS --] FILE [halox flags]
#SBATCH --job-name=halox-long
#SBATCH --nodes=1
#SBATCH --time=04:00:00
#SBATCH --signal=USR1@300
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
here=${HALOX_JOBSCRIPTS:-$(dirname "$0")} # sbatch runs a copy of this script, but Slurm remembers the original.
[[ -f $here/slurm.sh ]] || here=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's|^ *Command=\(.*\)/[a-z]*\.sbatch.*|\1|p')
# shellcheck source=jobscripts/slurm.sh
source "$here/slurm.sh"
begin_job site "$@"

status=0
launch "$halox" run "$@" "${placement[@]}" --restart || status=$?
((status != 75)) || scontrol requeue "$SLURM_JOB_ID"
exit "$status"
