#!/usr/bin/env bash
# Builds for the GPU in this machine with no network, runs the same-bits tests on it, and times the stencil beside a
# device copy.
set -euo pipefail
tests=$(dirname "$(realpath "$0")")
export HALOX_BUILD=${HALOX_BUILD:-$tests/../build-gpu}
# shellcheck source=jobscripts/setup.sh
source "$tests/../jobscripts/setup.sh"

if ! nvidia-smi -L 2>/dev/null | grep -q '^GPU'; then
  say "no GPU is visible to nvidia-smi. Run this on a GPU node; tests/run.sh needs none."
  exit 1
fi
architecture=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | head -n 1 | tr -d .)
build all -DHALOX_TESTS=ON -DHALOX_CUDA=ON -DCMAKE_CUDA_ARCHITECTURES="$architecture"
HALOX_MPIEXEC=$(cached MPIEXEC_EXECUTABLE)
export HALOX_MPIEXEC

HALOX_TEST_RANKS=8 "$tests/support/launch.sh" -n 8 "$halox_build/gpu-tests" --gtest_filter='-Messages*'
for depth in 1 2; do
  "$halox_build/halox" bench "$tests/bench/heat.yaml" --edges 64 --set parallel.backend=cuda --set exchange.depth=$depth
done
