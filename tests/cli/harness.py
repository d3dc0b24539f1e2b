"""Starts the built programs as a user would, each test in a folder of its own."""

import importlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("HALOX_BUILD", ROOT / "build"))
HALOX = BUILD / "halox"
EMULATED = BUILD / "halox-emulated"
LAUNCH = ROOT / "tests/support/launch.sh"
ON_MPI = ROOT / "tests/on_mpi.sh"
REAL_MPIS = ["openmpi5-ob1", "openmpi5-ucx", "openmpi4"]
MOST_OUTPUT = 200_000
METHODS = ["p2p", "persistent", "neighbor", "rma-fence", "rma-pscw", "rma-put", "rma-get", "shared"]
IN_STREAM = ["ipc", "nccl"]
FULL = bool(os.environ.get("HALOX_TEST_FULL"))  # Adds the cases that only repeat a kind of check.

OPTIONS = json.loads((BUILD / "tests/options.json").read_text())
HAS_HDF5 = OPTIONS["hdf5"] == "ON"
HAS_PNG = OPTIONS["png"] == "ON"
SANITIZED = bool(OPTIONS["sanitize"])
HAS_CUDA = OPTIONS["cuda"] == "ON"
SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|runtime error:|^emulator: ", re.MULTILINE)
GPU_HALT = re.compile(r"^emulator: a trap\n.*\n.*\n.*trap_if", re.MULTILINE)

SMALL_RUN = """\
grid: {cells: [12, 10, 16]}
equation: {type: heat}
fields:
  u: {initial: noise(1)}
time: {steps: 6, check_every: 3}
"""


def sets(*assignments):
    return [word for assignment in assignments for word in ("--set", assignment)]


def wait_for(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while True:
        try:
            if condition():
                return
        except FileNotFoundError:
            pass
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s in vain")
        time.sleep(0.002)


class Process:
    """A running command whose output goes to files, since a broken MPI can print without end."""

    def __init__(self, command, folder, environment):
        self._out = tempfile.TemporaryFile()
        self._err = tempfile.TemporaryFile()
        self.command = [str(word) for word in command]
        # An Open MPI 4 job that ends removes a folder which one that is starting beside it may need.
        self._session = tempfile.TemporaryDirectory()
        own = {"OMP_NUM_THREADS": "1", "CUDA_VISIBLE_DEVICES": "", "OMPI_MCA_orte_tmpdir_base": self._session.name}
        own["HALOX_CACHE"] = BUILD.resolve() / "tests/cache"
        own["OMPI_MCA_mtl"] = "^psm,psm2,ofi"  # As in launch.sh.
        variables = {**os.environ, **own, **environment}
        self.popen = subprocess.Popen(
            self.command,
            cwd=folder,
            env={name: str(value) for name, value in variables.items() if value is not None},
            stdin=subprocess.DEVNULL,
            stdout=self._out,
            stderr=self._err,
            start_new_session=True,
        )

    def finish(self, seconds=600, halts_gpu=False, ranks_that_may_halt=1):
        try:
            self.status = self.popen.wait(seconds)
        except subprocess.TimeoutExpired:
            self.stop()
            raise
        self.out, self.err = (self._read(file) for file in (self._out, self._err))
        self.errors = [line for line in self.err.splitlines() if "halox: error:" in line]
        others, halts = GPU_HALT.subn("", self.err)
        assert halts_gpu <= halts <= halts_gpu * ranks_that_may_halt, self.err
        assert not SANITIZER_REPORT.search(others), self.err  # Also where the command was meant to fail.
        return self

    def error_so_far(self):
        return os.pread(self._err.fileno(), MOST_OUTPUT, 0).decode(errors="replace")

    def stop(self):
        if self.popen.poll() is None:
            self.popen.terminate()  # A launcher then ends its ranks.
            try:
                self.popen.wait(5)
            except subprocess.TimeoutExpired:
                os.killpg(self.popen.pid, signal.SIGKILL)
                self.popen.wait()
        self._out.close()
        self._err.close()
        self._session.cleanup()

    @staticmethod
    def _read(file):
        file.seek(0)
        start = file.read(MOST_OUTPUT)
        file.seek(max(file.tell(), os.fstat(file.fileno()).st_size - MOST_OUTPUT))
        return (start + file.read()).decode(errors="replace")


class HaloxTest(unittest.TestCase):
    def setUp(self):
        test = getattr(self, self._testMethodName)
        if not HAS_CUDA and (hasattr(self, "needs_cuda") or hasattr(test, "needs_cuda")):
            self.leave_out("it needs nvcc")
        folder = tempfile.TemporaryDirectory(prefix="halox test ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.write("run.yaml", SMALL_RUN)

    def write(self, name, text):
        path = self.folder / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return path

    def start(self, *command, **environment):
        process = Process(command, self.folder, environment)
        self.addCleanup(process.stop)
        return process

    def call(self, *command, status=0, **environment):
        """Runs a command to its end. A status of None expects any failure."""
        done = self.start(*command, **environment).finish(1800)
        as_expected = done.status != 0 if status is None else done.status == status
        self.assertTrue(as_expected, f"status {done.status} from {done.command}\n{done.out}\n{done.err[-4000:]}")
        return done

    @staticmethod
    def command(*flags, file="run.yaml", ranks=1, program=HALOX, real_mpi=None):
        if real_mpi:
            return [ON_MPI, real_mpi, ranks, EMULATED, "run", file, *flags]
        return [*([LAUNCH, "-n", ranks] if ranks > 1 else []), program, "run", file, *flags]

    def run_halox(self, *flags, file="run.yaml", ranks=1, program=HALOX, real_mpi=None, **more):
        """Runs `halox run`, and attaches the report if one was written."""
        path = self.folder / "report.json"
        path.unlink(missing_ok=True)
        command = self.command(*flags, "--report", path, file=file, ranks=ranks, program=program, real_mpi=real_mpi)
        done = self.call(*command, **more)
        done.report = self.read_json(path) if path.exists() else None
        return done

    def module(self, name):
        try:
            return importlib.import_module(name)
        except ImportError:
            self.skip_outside_ci(f"{name} is not installed")

    def skip_outside_ci(self, reason):
        self.assertFalse(os.environ.get("CI"), reason)
        self.leave_out(reason)

    def leave_out(self, reason):
        """Skips the test, and has tests/run.sh say so."""
        with open(BUILD / "tests/left-out.txt", "a") as log:
            print(f"{Path(sys.argv[0]).name}: {self.id().removeprefix('__main__.')}: {reason}", file=log)
        self.skipTest(reason)

    def read_json(self, name):
        return json.loads((self.folder / name).read_text())

    def checksum(self, *flags, **more):
        return self.run_halox(*flags, **more).report["fields"]["u"]["checksum"]

    def mpi_has_partitions(self):
        return not self.run_halox().report["versions"]["mpi"].startswith(("Open MPI v4", "Open MPI v3"))

    def processes_here(self):
        """The live processes that this test has started, told by their working directory."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            try:
                if os.readlink(process / "cwd") == str(self.folder.resolve()):
                    found.append(int(process.name))
            except OSError:
                pass
        return found

    def rank_process(self, rank):
        """The process id of a rank of the job that this test has started."""
        for process in self.processes_here():
            variables = Path(f"/proc/{process}/environ").read_bytes().split(b"\0")
            if f"OMPI_COMM_WORLD_RANK={rank}".encode() in variables or f"PMI_RANK={rank}".encode() in variables:
                return process
        raise LookupError(f"no rank {rank} is running")

    def assert_one_error(self, done, *phrases):
        self.assertEqual(len(done.errors), 1, done.err[-4000:])
        for phrase in phrases:
            self.assertIn(phrase, done.err)


def needs_cuda(test_or_class):
    test_or_class.needs_cuda = True
    return test_or_class


heavy = unittest.skipIf(SANITIZED, "takes many minutes under the sanitizers")
main = unittest.main
