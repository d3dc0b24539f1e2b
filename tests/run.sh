#!/usr/bin/env bash
# Sets up, builds, and runs the tests. Arguments go to ctest, as in: tests/run.sh -R cli
set -euo pipefail
# shellcheck source=jobscripts/setup.sh
source "$(dirname "$(realpath "$0")")/../jobscripts/setup.sh"

install_for_tests
build all -DHALOX_TESTS=ON
exec ctest --test-dir "$halox_build" --output-on-failure --no-tests=error "$@"
