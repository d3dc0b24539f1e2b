"""halox doctor gives the true table, and leaves nothing behind."""

from busy_machine import first_decisive, listing_shared_memory
from harness import EMULATED, FULL, HALOX, IN_STREAM, LAUNCH, HaloxTest, main, needs_cuda, wait_for

SENDS = ["ring", "p2p", "persistent", "neighbor"]
WINDOWS = ["win-create", "win-dynamic", "rma-fence", "rma-pscw", "rma-put", "rma-get"]
HOST_ONLY = ["win-allocate", "win-shared", "shared"]
PATIENCE = 300  # Seconds of silence, for checks of which none is meant to hang.
# By default Open MPI 4 has the kernel copy for a window, and retries a bad address without end. With these it copies by
# itself, so that device memory is sure to crash it.
OWN_COPIES = {
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_btl_vader_single_copy_mechanism": "none",
    "OMPI_MCA_osc": "sm,pt2pt",
}
# A launcher whose checks pass unseen, but for two: one dies, and in the other the ranks wait for different things.
TWO_BAD_CHECKS = """#!/bin/sh
case $3 in
  "") exec "$LAUNCH" -n 2 "$@" ;;
  p2p) kill -KILL $$ ;;
  win-create) exec "$LAUNCH" -n 1 "$@" : -n 1 "$1" check ring host ;;
  *) echo "halox-trial: result works" ;;
esac
"""
# A launcher that starts the checks whose NAME:MEMORY matches a pattern. The others pass or die unseen.
SOME_CHECKS = """#!/bin/sh
case $3:$4 in
  : | {started}) exec "$LAUNCH" -n 2 {prefix} "$@" ;;
  {dying}) kill -KILL $$ ;;
  *) echo "halox-trial: result works" ;;
esac
"""
TORN_AT_TABS = r"""#!/bin/sh
[ -z "$3" ] || exec echo "halox-trial: result works"
"$LAUNCH" -n 2 "$@" | tr '\t' '\n'
"""


class Doctor(HaloxTest):
    def launcher_of(self, started, dying=(), prefix=""):
        patterns = {"started": " | ".join(started) or "none", "dying": " | ".join(dying) or "none"}
        self.write("launcher", SOME_CHECKS.format(**patterns, prefix=prefix)).chmod(0o755)
        return "./launcher"

    def probe(self, program, launcher, timeout=PATIENCE, **environment):
        flags = ["--launcher", launcher, "--timeout", timeout, "--report", "doctor.json"]
        done = self.call(*listing_shared_memory("left"), program, "doctor", *flags, LAUNCH=LAUNCH, **environment)
        self.assertEqual((self.folder / "left").read_text(), "")
        wait_for(lambda: not self.processes_here())  # One that was killed takes a moment to go.
        done.report = self.read_json("doctor.json")
        done.results = {
            memory: {name: row[memory]["result"] for name, row in done.report["checks"].items()}
            for memory in ("host", "device")
        }
        for name in done.report["checks"]:
            self.assertRegex(done.out, f"\n  {name} +{done.results['host'][name]} +{done.results['device'][name]} ")
        return done

    def check_table(self, mpi, working, exchange, usual):
        """Outside the full run, only the checks in `usual` are started; test_aware starts them all."""
        failing = [name for name in SENDS + WINDOWS if name not in working]
        if failing and not self.run_halox().report["versions"]["mpi"].startswith("Open MPI v4"):
            self.skip_outside_ci("only Open MPI 4 is known to crash on device memory, and never to hang")
        started = ["*"] if FULL else [*usual, "partitioned:*"]
        launcher = self.launcher_of(started, dying=[f"{name}:device" for name in failing])
        done = self.probe(
            EMULATED, launcher, HALOX_EMULATED_MPI=mpi, HALOX_EMULATED_GPUS=2, **(OWN_COPIES if failing else {})
        )
        partitioned = "works" if self.mpi_has_partitions() else "not applicable"
        for results in done.results.values():
            self.assertEqual(results.pop("partitioned"), partitioned)
        on_host = dict.fromkeys(SENDS + WINDOWS + HOST_ONLY, "works") | dict.fromkeys(IN_STREAM, "not applicable")
        self.assertEqual(done.results["host"], on_host)
        rows = {"works": working + IN_STREAM, "crashed": failing, "not applicable": HOST_ONLY}
        self.assertEqual(done.results["device"], {name: result for result, names in rows.items() for name in names})
        for name in failing:
            advice = done.report["checks"][name]["device"]["advice"]
            self.assertIn("built --with-cuda" if name in SENDS else "OMPI_MCA_osc=", advice)
            self.assertIn(f"To fix: {advice}.", done.out)
        self.assertEqual("To fix" in done.out, bool(failing))
        self.assertNotIn("sees only", done.out)
        self.assertIn("the library says " + ("no" if mpi == "unaware" else "yes"), done.out)
        self.assertTrue(done.out.endswith("exchange:\n  method: {}\n  buffers: {}\n".format(*exchange)), done.out)

    @needs_cuda
    def test_aware(self):
        self.check_table("aware", SENDS + WINDOWS, ("auto", "device"), ["*"])

    @needs_cuda
    def test_send_only(self):
        self.check_table("send-only", SENDS, ("p2p", "device"), ["p2p:device", "win-create:device", "rma-put:*"])

    @needs_cuda
    def test_unaware(self):
        self.check_table("unaware", [], ("auto", "host"), ["ring:*", "rma-get:device", "ipc:device"])

    @needs_cuda
    def test_lying(self):
        self.check_table("lying", [], ("auto", "host"), ["neighbor:device", "rma-fence:device", "nccl:device"])

    def test_a_crash_and_a_hang_are_told_apart(self):
        self.write("launcher", TWO_BAD_CHECKS).chmod(0o755)
        done = first_decisive(
            lambda seconds: self.probe(HALOX, "./launcher", seconds),
            (1.5, 30),
            lambda done: list(done.results["host"].values()).count("hung") <= 1,
        )
        failures = {name: result for name, result in done.results["host"].items() if result != "works"}
        self.assertEqual(
            failures, {"p2p": "crashed", "win-create": "hung"} | dict.fromkeys(IN_STREAM, "not applicable")
        )
        self.assertEqual(done.report["exchange"], {"method": "persistent", "buffers": "host"})

    def test_what_is_required_decides_the_status(self):
        launcher = self.launcher_of([], dying=["p2p:*"])

        def require(methods, status):
            flags = ["--launcher", launcher, "--timeout", PATIENCE, "--report", "doctor.json", "--require", methods]
            return self.call(HALOX, "doctor", *flags, status=status, LAUNCH=LAUNCH)

        for methods, cause in [
            ("p2p", "as in p2p:device"),
            ("rma-pt:host", "'rma-put'"),
            ("p2p:gpu0", "host or device"),
        ]:
            self.assert_one_error(require(methods, 2), cause)
        self.assertFalse((self.folder / "doctor.json").exists())
        self.assertIn("All that is required works", require("RMA_put:host, shared:host", 0).out)
        done = require("rma-put:host,p2p:host,rma-put:device", 3)
        self.assert_one_error(done, "p2p on host memory: crashed", "device memory: not applicable; not every rank has")
        results = [entry["result"] for entry in self.read_json("doctor.json")["required"]]
        self.assertEqual(results, ["works", "crashed", "not applicable"])

    @needs_cuda
    def test_wrong_data_and_refusals_are_told_apart(self):
        judged = [f"{name}:device" for name in ("ring", "p2p", "persistent", "rma-put", "nccl")]
        launcher = self.launcher_of(["*"] if FULL else judged)
        done = self.probe(
            EMULATED, launcher, HALOX_EMULATED_MPI="aware", HALOX_EMULATED_FAULT="garble,no-device-window"
        )
        self.assertEqual(
            [done.results["device"][name] for name in ("ring", "rma-put", "persistent")],
            ["wrong data", "refused", "works"],
        )
        self.assertEqual(done.report["exchange"], {"method": "persistent", "buffers": "device"})
        self.assertIn("nccl is not applicable: ranks 0 and 1 share the GPU", done.out)

    @needs_cuda
    def test_hidden_gpus_are_warned_of(self):
        bind = 'HALOX_EMULATED_FIRST_GPU=${OMPI_COMM_WORLD_RANK:-$PMI_RANK} exec "$@"'
        self.write("bind", f"#!/bin/sh\n{bind}\n").chmod(0o755)
        launcher = self.launcher_of(["*"] if FULL else [], prefix="./bind")
        done = self.probe(EMULATED, launcher, HALOX_EMULATED_MPI="aware")
        self.assertRegex(done.out, "warning +each rank on .* sees only its own GPU")

    def test_a_terminal_that_breaks_lines_at_tabs_loses_no_answer(self):
        """Open MPI reads each rank through one, and may put another rank's line between the pieces."""
        self.write("launcher", TORN_AT_TABS).chmod(0o755)
        self.assertEqual(len(self.probe(HALOX, "./launcher").report["ranks"]), 2)

    def test_the_users_settings_stay(self):
        self.write("spy", "#!/bin/sh\ncat /proc/$$/environ >seen\n").chmod(0o755)
        mine = {"OMPI_MCA_odls_base_sigkill_timeout": 7, "OMPI_MCA_orte_tmpdir_base": self.folder}
        self.call(HALOX, "doctor", "--launcher", "./spy", status=1, **mine)
        seen = (self.folder / "seen").read_text().split("\0")
        self.assertEqual([entry for entry in seen if "sigkill" in entry], ["OMPI_MCA_odls_base_sigkill_timeout=7"])
        self.assertIn(f"OMPI_MCA_orte_tmpdir_base={self.folder}/halox-", "".join(seen))

    def test_a_bad_launcher_is_named(self):
        self.assert_one_error(
            self.call(HALOX, "doctor", "--launcher", "no-such-launcher", status=1), "ended with status 127"
        )
        twice = self.write("twice", '#!/bin/sh\n"$@" && "$@"\n')
        twice.chmod(0o755)
        self.assert_one_error(
            self.call(HALOX, "doctor", "--launcher", f"'{twice}'", status=1), "started 2 one-rank jobs"
        )


if __name__ == "__main__":
    main()
