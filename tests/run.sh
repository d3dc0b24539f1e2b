#!/usr/bin/env bash
# Sets up, builds, and runs the tests. --all adds the long ones. Other arguments go to ctest, as in: -R cli
set -euo pipefail
# shellcheck source=jobscripts/setup.sh
source "$(dirname "$(realpath "$0")")/../jobscripts/setup.sh"

selection=(--label-exclude long)
if [[ ${1:-} == --all ]]; then selection=() && shift; fi

install_for_tests
build all -DHALOX_TESTS=ON
exec ctest --test-dir "$halox_build" --output-on-failure --no-tests=error "${selection[@]}" "$@"
