"""Real CUDA-aware MPIs between two hosts, which are network namespaces joined by TCP."""

import subprocess

from harness import BUILD, EMULATED, ON_MPI, REAL_MPIS, HaloxTest, main, needs_cuda
from isolation import REMOTE_SHELL, run_isolated

NETWORK = """
mount -t tmpfs none /run
ip netns add node-a
ip netns add node-b
ip link add eth0 netns node-a type veth peer name eth0 netns node-b
n=0
for host in node-a node-b; do
  n=$((n + 1))
  ip -n $host addr add 10.9.0.$n/24 dev eth0
  ip -n $host link set eth0 up
  ip -n $host link set lo up
done
# UCX ignores an interface that is not yet running.
for host in node-a node-b; do until ip -n $host link show eth0 | grep -q 'state UP'; do sleep 0.05; done; done
"""
ON_FIRST_HOST = ["ip", "netns", "exec", "node-a", "unshare", "--uts", "sh", "-c", 'hostname node-a; exec "$@"', "sh"]


def setUpModule():
    subprocess.check_call(["sh", "-ec", NETWORK])


@needs_cuda
class TwoHosts(HaloxTest):
    def test_every_method_completes_on_device_buffers_or_stages(self):
        self.write("remote-shell", REMOTE_SHELL).chmod(0o755)
        environment = {
            "OMPI_MCA_plm_rsh_agent": "./remote-shell",
            "PRTE_MCA_plm_ssh_agent": "./remote-shell",
            "HALOX_TEST_INTERFACE": "eth0",
            "UCX_TLS": "self,tcp,cuda_copy",  # UCX would see that the hosts share a kernel, and use its shared memory.
            "HALOX_TRIAL": f"{EMULATED}-trial",
            "HALOX_TEST_RANKS": 4,
        }
        tests = "--gtest_filter=Exchange/Completion*Size*_automatic:Exchange/OwnMessages*_automatic-*nccl*"
        for mpi in REAL_MPIS:
            with self.subTest(mpi):
                job = [ON_MPI, mpi, 4, "--host", "node-a:2,node-b:2", "--map-by", "node"]
                # Over TCP alone, Open MPI 5 has no window on device memory unless it is told to take UCX.
                environment["HALOX_TEST_DEVICE_BUFFERS"] = "sends" if mpi == "openmpi5-ob1" else "all"
                self.call(*ON_FIRST_HOST, *job, BUILD / "exchange-tests-emulated", tests, **environment)


if __name__ == "__main__":
    run_isolated(main, ["ip"])
