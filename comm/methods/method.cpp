#include "comm/methods/method.hpp"

#include <sstream>

#include "comm/platform/mpi_library.hpp"

namespace halox::detail {

kernels::Buffer allocate_for_mpi(kernels::Device& device, Index bytes) {
  return keeps_handles_of_freed_memory(mpi_library()) ? device.allocate_from_pool(bytes) : device.allocate(bytes);
}

void progress_mpi(MPI_Comm comm) {
  int found = 0;  // A probe that finds something may return without doing any work.
  check(MPI_Iprobe(MPI_ANY_SOURCE, tag_of_no_message, comm, &found, MPI_STATUS_IGNORE), "MPI_Iprobe");
}

std::vector<int> ranks_within(MPI_Comm part, MPI_Comm comm, const std::vector<Link>& links) {
  MPI_Group all = MPI_GROUP_NULL;
  MPI_Group some = MPI_GROUP_NULL;
  check(MPI_Comm_group(comm, &all), "MPI_Comm_group");
  check(MPI_Comm_group(part, &some), "MPI_Comm_group");
  std::vector<int> ranks(links.size());
  for (std::size_t n = 0; n < links.size(); ++n) MPI_Group_translate_ranks(all, 1, &links[n].rank, some, &ranks[n]);
  MPI_Group_free(&some);
  MPI_Group_free(&all);
  return ranks;
}

TimeoutError timeout_error(int my_rank, const Poller& poller, std::optional<int> awaited) {
  std::ostringstream message;
  message << "rank " << my_rank << " waited " << poller.seconds << " s for "
          << (awaited ? "rank " + std::to_string(*awaited) : "other ranks");
  return TimeoutError{message.str()};
}

void complete(Method& method, const Poller& poller, int my_rank, const std::function<void()>& between_polls) {
  const auto poll = [&] {
    if (method.done()) return true;
    if (between_polls) between_polls();
    return false;
  };
  if (!poller.wait_until(poll)) throw timeout_error(my_rank, poller, method.awaited());
  method.close();
}

}  // namespace halox::detail
