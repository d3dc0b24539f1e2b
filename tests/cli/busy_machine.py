"""What keeps a test's verdict the same on a slow or busy machine."""

import functools
import subprocess
from pathlib import Path

OWN_SHARED_MEMORY = 'mount -t tmpfs none /dev/shm && { "$@"; status=$?; ls -A /dev/shm >"$0"; exit $status; }'
THE_MACHINES_SHARED_MEMORY = (
    'before=$(ls -A /dev/shm); "$@"; status=$?; ls -A /dev/shm | grep -vxF "$before" >"$0"; exit $status'
)


def first_decisive(attempt, levels, is_decisive):
    """For what halox itself does by the clock. Each level leaves more room than the last, and takes longer.

    Returns the first outcome that the clock has not spoilt, or else the last. The caller's assertions judge it.
    """
    for level in levels:
        outcome = attempt(level)
        if is_decisive(outcome):
            break
        print(f"the attempt with {level} was not decisive")
    return outcome


@functools.cache
def may_mount():
    return subprocess.run(["unshare", "--mount", "true"], capture_output=True).returncode == 0


def listing_shared_memory(file):
    """Words to put before a command, so that `file` lists what it leaves in /dev/shm.

    Given the right to mount, the command has a /dev/shm of its own, where no other job's files can appear.
    """
    if may_mount():
        return ["unshare", "--mount", "sh", "-c", OWN_SHARED_MEMORY, file]
    return ["sh", "-c", THE_MACHINES_SHARED_MEMORY, file]


def is_stopped(process):
    threads = Path(f"/proc/{process}/task").glob("*/stat")
    return all(thread.read_text().rpartition(") ")[2].startswith("T") for thread in threads)


def without_progress(err):
    """A run that lasts a few seconds tells of its progress."""
    return "".join(line for line in err.splitlines(keepends=True) if not line.startswith("halox: step "))
