"""Jobs across four hosts, which are network namespaces with names of their own. The link from b to d is slow."""

import json
import os
import signal
import subprocess
import time

from busy_machine import first_decisive
from harness import FULL, HALOX, LAUNCH, METHODS, HaloxTest, main, sets, wait_for
from isolation import REMOTE_SHELL, run_isolated

HOSTS = ["node-a", "node-b", "node-c", "node-d"]
NETWORK = """
mount -t tmpfs none /run
ip link set lo up
ip link add switch type bridge
ip addr add 10.9.0.99/24 dev switch
ip link set switch up
n=0
for host in node-a node-b node-c node-d; do
  n=$((n + 1))
  ip netns add $host
  ip link add $host type veth peer name eth0 netns $host
  ip link set $host master switch up
  ip -n $host addr add 10.9.0.$n/24 dev eth0
  ip -n $host link set eth0 up
  ip -n $host link set lo up
  # Unshaped, a link's rate would depend on whether its two ranks happen to share a core.
  tc -n $host qdisc add dev eth0 root tbf rate 500mbit burst 128kb latency 100ms
done
ip link add direct netns node-b type veth peer name direct netns node-d
ip -n node-b link set direct up
ip -n node-d link set direct up
ip -n node-b route add 10.9.0.4 dev direct src 10.9.0.2
ip -n node-d route add 10.9.0.2 dev direct src 10.9.0.4
"""
SMALL_BENCH = ["bench", "run.yaml", "--edges", "64", *sets("exchange.method=p2p")]


def setUpModule():
    subprocess.check_call(["sh", "-ec", NETWORK])


class Hosts(HaloxTest):
    def setUp(self):
        super().setUp()
        self.write("remote-shell", REMOTE_SHELL).chmod(0o755)
        self.set_rate("100mbit")

    @staticmethod
    def set_rate(rate):
        for host in ("node-b", "node-d"):
            qdisc = ["tbf", "rate", rate, "burst", "64kb", "latency", "100ms"] if rate else ["pfifo"]
            subprocess.check_call(["tc", "-n", host, "qdisc", "replace", "dev", "direct", "root", *qdisc])

    def across(self, slots, *words, status=0, osc="^ucx,pt2pt"):
        """Ranks are dealt to the hosts in turn, which is the worst order for a halo."""
        hosts = ",".join(f"{host}:{count}" for host, count in zip(HOSTS, slots) if count)
        settings = {"plm_rsh_agent": "./remote-shell", "plm_rsh_no_tree_spawn": 1, "pml": "ob1", "osc": osc}
        settings |= {"btl": "self,vader,tcp", "btl_tcp_if_include": "eth0", "oob_tcp_if_include": "10.9.0.0/24"}
        # A rendezvous can queue behind the other direction's data, which halves a shaped link's rate at random.
        settings |= {f"btl_tcp_{limit}": 5 << 20 for limit in ("eager_limit", "max_send_size")}
        mca = [word for setting in settings.items() for word in ("--mca", *setting)]
        (self.folder / "job.json").unlink(missing_ok=True)
        done = self.start(
            LAUNCH, *mca, "--host", hosts, "--map-by", "node", HALOX, *words, "--report", "job.json"
        ).finish(600)
        self.assertIn(done.status, status if isinstance(status, tuple) else [status], done.out + done.err[-4000:])
        done.report = self.read_json("job.json") if (self.folder / "job.json").exists() else None
        return done

    def assert_the_slow_link_is_named(self, slots, *words):
        def named(done):
            links = [outlier for outlier in done.report["outliers"] if outlier["kind"] == "link"]
            return [(sorted(link["hosts"]), link["figure"]) for link in links]

        def attempt(rate):
            self.set_rate(rate)
            return self.across(slots, *words, status=(0, 3) if "--require-uniform" in words else 0)

        slow = (["node-b", "node-d"], "bandwidth")
        done = first_decisive(attempt, ("100mbit", "10mbit"), lambda done: slow in named(done))
        self.assertIn(slow, named(done), done.out)
        if FULL:  # On a busy machine another link may truly be slow. The unit tests spare sound ones, by made-up times.
            self.assertEqual(named(done), [slow], done.out)
        self.assertRegex(done.out, r"slow link +rank \d on node-[bd] to rank \d on node-[bd]: its bandwidth")
        self.assertEqual(done.report["hosts"], HOSTS)
        return done

    def test_bench_names_the_slow_link(self):
        done = self.assert_the_slow_link_is_named([2, 1, 1, 1], *SMALL_BENCH, "--links")
        self.assertEqual(sorted(link["between_nodes"] for link in done.report["links"]), [False] + [True] * 6)
        slowest = min(link["bytes_per_second"] for link in done.report["links"])
        self.assertLess(slowest, 1.05 * 100e6 / 8, "no more can pass than tbf lets through")

    def test_so_does_a_run_whose_halos_cross_it(self):
        words = "run", "run.yaml", "--require-uniform", *sets("parallel.process_grid=1x2x2")
        done = self.assert_the_slow_link_is_named([1, 1, 1, 1], *words)
        self.assertEqual(done.status, 3)
        self.assertTrue({"node-b", "node-d"} & set(done.report["verdict"]["failures"][-1]["hosts"]), done.err)

    def test_a_link_that_has_become_slow_fails_the_gate(self):
        self.set_rate(None)
        self.write("old.json", json.dumps(self.across([0, 1, 0, 1], *SMALL_BENCH).report))

        def attempt(rate):
            self.set_rate(rate)
            return self.across([0, 1, 0, 1], *SMALL_BENCH, "--baseline", "old.json", status=(0, 3))

        figure = "links between nodes on host buffers, for 1 MB"
        done = first_decisive(attempt, ("400mbit", "10mbit"), lambda done: figure in done.err)
        self.assertEqual(done.status, 3, done.out)
        self.assert_one_error(done, figure)

    def test_every_method_gives_the_right_bits_or_its_refusal(self):
        expected = self.checksum()
        for method in METHODS if FULL else ["neighbor", "rma-pscw", "shared"]:
            with self.subTest(method):
                words = ["run", "run.yaml", *sets(f"exchange.method={method}")]
                done = self.across([2, 2, 1, 1], *words, status=(0, 1) if method.startswith("rma") else 0)
                if done.status == 1:
                    self.assert_one_error(done, method, "osc")
                    done = self.across([2, 2, 1, 1], *words, osc="sm,pt2pt")
                self.assertEqual(
                    (done.report["exchange"]["method"], done.report["fields"]["u"]["checksum"]), (method, expected)
                )

    def test_placement_keeps_the_bits_and_saves_bytes_between_nodes(self):
        line = sets("grid.cells=[8,8,32]", "parallel.process_grid=1x1x8", "exchange.depth=1")
        for placement, faces in [("auto", 4), ("linear", 16)]:
            report = self.across(
                [4, 0, 4, 0], "run", "run.yaml", *line, *sets(f"parallel.placement={placement}")
            ).report
            self.assertEqual(report["exchange"]["bytes_between_nodes"], faces * 8 * 8 * 8)
            self.assertEqual(report["fields"]["u"]["checksum"], self.checksum(*line[:2]))


class SlowRank(HaloxTest):
    def test_a_run_names_it_and_not_the_rank_that_waits_for_it(self):
        self.assert_it_is_named("run", *sets(f"time={{steps: {40 if FULL else 10}}}"))

    def test_so_does_bench(self):
        self.assert_it_is_named("bench", "--edges", "1")

    def assert_it_is_named(self, command, *flags):
        work = sets("grid.cells=[256,256,320]", "exchange={method: p2p, depth: 1}")
        rank = [HALOX, command, "run.yaml", *work, *flags, "--report", "job.json"]
        held = ["sh", "-c", 'echo $$ >held; kill -STOP $$; exec "$@"', "sh"]  # It takes no step before it is starved.

        def attempt(stopped_seconds):
            self.write("held", "")
            job = self.start(LAUNCH, "-n", 1, *rank, ":", "-n", 1, *held, *rank)
            wait_for((self.folder / "held").read_text)
            self.starve(int((self.folder / "held").read_text()), job, stopped_seconds)
            self.assertEqual(job.finish().status, 0, job.err)
            return job, self.read_json("job.json")["outliers"]

        def named(outcome):
            return [(found["kind"], found["ranks"]) for found in outcome[1]]

        job, outliers = outcome = first_decisive(attempt, (0.016, 0.16), named)
        self.assertEqual(named(outcome), [("rank", [1])])
        self.assertIn(f"slow rank   rank 1 on {outliers[0]['hosts'][0]} takes", job.out)

    @staticmethod
    def starve(process, job, stopped_seconds):
        """A step must outlast several turns. Otherwise the stops can lock onto the steps, and fall in its waits."""
        try:
            while job.popen.poll() is None:
                os.kill(process, signal.SIGSTOP)
                time.sleep(stopped_seconds)
                os.kill(process, signal.SIGCONT)
                time.sleep(0.002)
        except ProcessLookupError:
            pass


if __name__ == "__main__":
    run_isolated(main, ["ip", "tc", "orted"])
