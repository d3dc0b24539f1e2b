#!/usr/bin/env bash
# Passes or fails a machine: doctor, bench with every link, a validated run, and one page of it all in accept-JOBID/.
#   [HALOX_REQUIRE=METHOD:MEMORY,...] [HALOX_RUN=FILE] jobscripts/accept.sbatch [SBATCH FLAGS --] [bench's arguments]
#SBATCH --job-name=halox-accept
#SBATCH --nodes=2
#SBATCH --time=00:45:00
set -euo pipefail
here=${HALOX_JOBSCRIPTS:-$(dirname "$0")} # sbatch runs a copy of this script, but Slurm remembers the original.
[[ -f $here/slurm.sh ]] || here=$(scontrol show job "$SLURM_JOB_ID" | sed -n 's|^ *Command=\(.*\)/[a-z]*\.sbatch.*|\1|p')
# shellcheck source=jobscripts/slurm.sh
source "$here/slurm.sh"
begin_job site "$@"

folder=accept-$SLURM_JOB_ID
mkdir -p "$folder"
status=0 for_the_page=()

# step NAME COMMAND... goes on after a failure, so that the page tells of every step.
step() {
  local report=$folder/$1.json ended=0
  rm -f "$report" # A requeued job has the same id.
  "${@:2}" --report "$report" || ended=$?
  ((ended == 0)) || for_the_page+=("--failed=$1 ended with status $ended; the job's output says why")
  if [[ -e $report ]]; then
    for_the_page=("$report" "${for_the_page[@]}")
    ((ended != 0)) || ! grep -qx ' "outliers": \[' "$report" || ended=3
  fi
  ((status != 0)) || status=$ended
}

memory=host
[[ $run_on != gpu ]] || memory=device
step doctor doctor_across_nodes --require "${HALOX_REQUIRE:-p2p:$memory}"
step bench launch "$halox" bench --links --csv "$folder/bench.csv" "$@" "${placement[@]}"
step run launch "$halox" run "${HALOX_RUN:-$here/accept.yaml}" "${placement[@]}"

python3 "$here/plot.py" "${for_the_page[@]}" --html "$folder/index.html" ||
  echo "halox: no page was written; plot.py can make it elsewhere, from the reports in $folder" >&2
if ((status == 0)); then echo "halox: ACCEPTED; see $folder"; else echo "halox: NOT ACCEPTED; see $folder"; fi
exit "$status"
