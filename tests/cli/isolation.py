"""Runs a test script again in namespaces of its own, where it may build a network and start daemons."""

import os
import shutil
import subprocess
import sys

SKIPPED = 77
# When the first process of a PID namespace ends, so does everything that was started in it.
UNSHARE = ["unshare", "--net", "--pid", "--mount-proc", "--kill-child"]
# It stands in for ssh, to a host that is a network namespace.
REMOTE_SHELL = """#!/bin/sh
host=$1
shift
exec ip netns exec "$host" unshare --uts sh -c "hostname $host; $*"
"""


def run_isolated(main, tools):
    if os.environ.get("HALOX_TEST_ISOLATED"):
        main()
    if missing := [tool for tool in (*tools, "unshare") if not shutil.which(tool)]:
        print("skipped: needs", *missing)
    elif subprocess.run([*UNSHARE, "true"], capture_output=True).returncode != 0:
        print("skipped: needs root, for its namespaces")
    else:
        reaping = ["sh", "-c", '"$@"; exit $?', "sh", sys.executable, "-B", *sys.argv]
        sys.exit(subprocess.call([*UNSHARE, *reaping], env={**os.environ, "HALOX_TEST_ISOLATED": "1"}))
    sys.exit(1 if os.environ.get("CI") else SKIPPED)
