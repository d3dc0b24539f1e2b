"""A fault on one node fails the gate, which names that node and no other.

Each pair of ranks is an emulated node with a host name of its own. Stand-ins for srun and scontrol start them.
"""

import shutil
import subprocess

from harness import BUILD, EMULATED, FULL, LAUNCH, ROOT, HaloxTest, main, needs_cuda, sets

HOSTS = ["node-a", "node-b", "node-c", "node-d"][: 4 if FULL else 3]
SRUN = f"""#!/bin/bash
hosts=({" ".join(HOSTS)}) each=2
while [[ $1 == --* ]]; do
  case $1 in
    --nodelist=*) hosts=("${{1#*=}}") ;;
    --nodes=2) hosts=("${{hosts[@]:0:2}}") each=1 ;;
  esac
  shift
done
on_a_node='hostname $0 && OMPI_COMM_WORLD_LOCAL_RANK=$((OMPI_COMM_WORLD_RANK % '$each')) exec "$@"'
for host in "${{hosts[@]}}"; do
  fault=()
  [[ $host != "$FAULTY" ]] || fault=("$FAULT")
  words+=(${{words:+:}} -n $each unshare --uts sh -c "$on_a_node" $host env "${{fault[@]}}" "$@")
done
export OMPI_MCA_orte_tmpdir_base=$(mktemp -d -p "$OMPI_MCA_orte_tmpdir_base")
HALOX_EMULATED_NODES=${{#hosts[@]}} exec '{LAUNCH}' "${{words[@]}}"
"""
# doctor's table takes long, and has tests of its own.
WITHOUT_DOCTOR = f"""#!/bin/sh
[ "$1" = doctor ] || exec '{EMULATED}' "$@"
"""
GPUS = {"HALOX_EMULATED_MPI": "aware", "HALOX_EMULATED_GPUS": 2, "HALOX_EMULATED_MEMORY_MB": 128}
SMALL_BENCH = ["run.yaml", "--edges", "4", *sets("grid.cells=[4,4,8]")]
P2P = sets("exchange.method=p2p")
# For those that end by a timeout alone.
IMPATIENT = sets("exchange.timeout=10")


def fault(name):
    return f"HALOX_EMULATED_{'MPI' if name in ('lying', 'unaware', 'send-only') else 'FAULT'}={name}"


@needs_cuda
class Gate(HaloxTest):
    def setUp(self):
        super().setUp()
        if subprocess.run(["unshare", "--uts", "true"], capture_output=True).returncode != 0:
            self.skip_outside_ci("it needs root, to name its hosts")
        scontrol = f"#!/bin/sh\nprintf '%s\\n' {' '.join(HOSTS)}\n"
        for name, script in [("srun", SRUN), ("scontrol", scontrol), ("program", WITHOUT_DOCTOR)]:
            self.write(name, script).chmod(0o755)

    def bench(self, *flags, name="", host="", status=0):
        command = ["./srun", EMULATED, "bench", *SMALL_BENCH, *flags, "--report", "bench.json"]
        self.call(*command, status=status, FAULTY=host, FAULT=fault(name), **GPUS)
        return self.read_json("bench.json")

    def assert_accept_names(self, name, host, *flags, program="./program"):
        # As sbatch does, it runs a copy of the script.
        script = shutil.copy(ROOT / "jobscripts/accept.sbatch", self.folder)
        small = (ROOT / "jobscripts/accept.yaml").read_text().replace("256", "4").replace("500", "4")
        job = {"SLURM_JOB_ID": 1, "SLURM_JOB_NUM_NODES": len(HOSTS), "SLURM_NTASKS": 2 * len(HOSTS)}
        own = {"HALOX": program, "HALOX_JOBSCRIPTS": ROOT / "jobscripts", "HALOX_TRIAL": BUILD / "halox-emulated-trial"}
        own["HALOX_RUN"] = self.write("small.yaml", small + "exchange: {timeout: 10}\n" * (IMPATIENT[1] in flags))
        own["HALOX_SITE"] = self.write("site.sh", f"PATH='{self.folder}':$PATH")
        done = None
        with self.subTest(fault=name, host=host):
            done = self.call(
                script, *SMALL_BENCH, *flags, status=None, FAULTY=host, FAULT=fault(name), **job, **own, **GPUS
            )
            self.assertIn(f"halox: at fault: {host}\n", done.out, done.err)
            self.assertIn("halox: NOT ACCEPTED", done.out)
            page = (self.folder / "accept-1/index.html").read_text()
            self.assertIn("<h1>FAIL", page)
            self.assertIn(f"At fault: {host}", page)
        return done

    def test_a_requirement_holds_on_every_rank(self):
        required = ["--require", "p2p:device,rma-put:host", *P2P]
        self.assertEqual(self.bench(*required)["verdict"], {"passed": True, "failures": []})
        (failure,) = self.bench(*required, name="lying", host="node-c", status=3)["verdict"]["failures"]
        self.assertEqual([failure[key] for key in ("check", "ranks", "hosts")], ["require", [4, 5], ["node-c"]])
        self.assertIn("p2p on device memory", failure["reason"])

    def test_accept_names_the_node(self):
        self.assertEqual(self.assert_accept_names("lying", HOSTS[-1], *P2P).status, 3)
        self.assert_accept_names("garble", HOSTS[1], *P2P)  # Only pairs of ranks show it.
        self.assert_accept_names("ghost", HOSTS[0], *P2P)  # It strikes once.
        self.assert_accept_names("no-window", HOSTS[1], *sets("exchange.method=rma-put"))  # It is not required.
        self.assert_accept_names("no-ipc", HOSTS[1], *sets("exchange.method=ipc"))  # MPI takes over its links.
        self.assert_accept_names("crash", HOSTS[0], *P2P)  # It leaves no report.

    def test_each_fault_on_each_node(self):
        if not FULL:
            self.skipTest("it repeats the test above")
        by_method = {
            "p2p": "lying unaware deny malloc launch crash garble garble-host ghost kill-after-check",
            "rma-put": "send-only no-device-window no-window",
            "neighbor": "crash-collective spoil-collective",
            "nccl": "nccl-init nccl-transfer",
            "ipc": "no-ipc",
        }
        waiting = {"p2p": "refuse stop-before-check stop-after-check", "ipc": "lose-signal"}
        for host in HOSTS:
            for faults, more in [(by_method, []), (waiting, IMPATIENT)]:
                for method, names in faults.items():
                    for name in names.split():
                        self.assert_accept_names(name, host, *sets(f"exchange.method={method}"), *more)
            self.assert_accept_names("lying", host, program=EMULATED)


if __name__ == "__main__":
    main()
