#include "comm/methods/window_lock.hpp"

#include <unistd.h>

#include <random>

#include "comm/platform/machine.hpp"
#include "comm/platform/mpi_library.hpp"

namespace halox::detail {
namespace {

bool windows_can_collide(MPI_Comm comm) {
  const std::string library = mpi_library();
  const bool is_affected = library.starts_with("Open MPI v3") || library.starts_with("Open MPI v4");
  int likeness = MPI_UNEQUAL;
  if (is_affected) check(MPI_Comm_compare(comm, MPI_COMM_WORLD, &likeness), "MPI_Comm_compare");
  return is_affected && likeness == MPI_UNEQUAL;
}

std::size_t host_number() { return std::hash<std::string>{}(host_name()); }

}  // namespace

// A group that waited for one node while it held another could deadlock. So it takes all or none, and tries again.
WindowLock::WindowLock(MPI_Comm comm, const Poller& poller) {
  if (!windows_can_collide(comm)) return;
  // Open MPI's file is named by host, and one host may hold several of its nodes.
  const std::vector<std::size_t> hosts = gather_all(comm, host_number());
  const bool takes_it = std::ranges::find(hosts, host_number()) - hosts.begin() == rank_in(comm);
  std::minstd_rand random(getpid());
  const kernels::Stopwatch watch;
  for (unsigned longest_pause = 200; !on_all(comm, !takes_it || try_to_take());) {
    taken_.lower();
    if (watch.seconds() > poller.seconds) fault_ = "another group of this job was making a window until the timeout";
    if (const std::string fault = first_nonempty(comm, fault_); !fault.empty()) throw UnavailableError(fault);
    usleep(random() % longest_pause);
    longest_pause = std::min(2 * longest_pause, 20'000U);
  }
}

bool WindowLock::try_to_take() {
  const std::error_code error = taken_.raise("window");
  if (error && error != std::errc::address_in_use) fault_ = "cannot take turns at making windows: " + error.message();
  return !error;
}

}  // namespace halox::detail
