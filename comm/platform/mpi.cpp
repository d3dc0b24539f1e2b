#include "comm/platform/mpi.hpp"

#include <array>
#include <limits>

namespace halox::detail {

std::string error_text(int status) {
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  int error_class = status;
  MPI_Error_class(status, &error_class);  // MPICH's own text is a stack of several lines.
  MPI_Error_string(error_class, text.data(), &length);
  return text.data();
}

bool mpi_is_running() {
  int started = 0;
  int ended = 0;
  MPI_Initialized(&started);
  MPI_Finalized(&ended);
  return started != 0 && ended == 0;
}

void require_running_mpi(MPI_Comm comm) {
  if (!mpi_is_running()) throw UsageError("halox must be used between MPI_Init and MPI_Finalize");
  if (comm == MPI_COMM_NULL) throw UsageError("halox was given MPI_COMM_NULL");
}

int rank_in(MPI_Comm comm) {
  int rank = 0;
  check(MPI_Comm_rank(comm, &rank), "MPI_Comm_rank");
  return rank;
}

int size_of(MPI_Comm comm) {
  int size = 0;
  check(MPI_Comm_size(comm, &size), "MPI_Comm_size");
  return size;
}

Communicator Communicator::duplicate(MPI_Comm comm) {
  MPI_Comm copy = MPI_COMM_NULL;
  check(MPI_Comm_dup(comm, &copy), "MPI_Comm_dup");
  return Communicator(copy);
}

Communicator Communicator::node_of(MPI_Comm comm) {
  MPI_Comm node = MPI_COMM_NULL;
  check(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node), "MPI_Comm_split_type");
  return Communicator(node);
}

Communicator::Communicator(MPI_Comm adopted) : comm_(adopted) {
  check(MPI_Comm_set_errhandler(comm_, MPI_ERRORS_RETURN), "MPI_Comm_set_errhandler");
}

Communicator::~Communicator() {
  if (comm_ != MPI_COMM_NULL && clean_exit_()) MPI_Comm_free(&comm_);
}

bool on_all(MPI_Comm comm, bool mine) {
  int all = mine ? 1 : 0;
  check(MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_MIN, comm), "MPI_Allreduce");
  return all != 0;
}

double max_over(MPI_Comm comm, double mine) {
  check(MPI_Allreduce(MPI_IN_PLACE, &mine, 1, MPI_DOUBLE, MPI_MAX, comm), "MPI_Allreduce");
  return mine;
}

void reduce_all(MPI_Comm comm, std::span<std::int64_t> values, MPI_Op operation) {
  check(MPI_Allreduce(MPI_IN_PLACE, values.data(), static_cast<int>(values.size()), MPI_INT64_T, operation, comm),
        "MPI_Allreduce");
}

std::vector<int> first_ranks_of_nodes(MPI_Comm comm) {
  return gather_all(comm, gather_all(Communicator::node_of(comm), rank_in(comm)).front());
}

std::string broadcast(MPI_Comm comm, std::string text, int root) {
  int length = static_cast<int>(text.size());
  check(MPI_Bcast(&length, 1, MPI_INT, root, comm), "MPI_Bcast");
  text.resize(length);
  check(MPI_Bcast(text.data(), length, MPI_CHAR, root, comm), "MPI_Bcast");
  return text;
}

std::string first_nonempty(MPI_Comm comm, const std::string& mine) {
  constexpr int nobody = std::numeric_limits<int>::max();
  int first = mine.empty() ? nobody : rank_in(comm);
  check(MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT, MPI_MIN, comm), "MPI_Allreduce");
  return first == nobody ? "" : broadcast(comm, mine, first);
}

void refuse_together(MPI_Comm comm, const std::function<void()>& work) {
  std::string misuse;
  try {
    work();
  } catch (const UsageError& error) {
    misuse = error.what();
  }
  misuse = first_nonempty(comm, misuse);
  if (!misuse.empty()) throw UsageError(misuse);
}

void allocate_together(MPI_Comm comm, const std::function<void()>& allocate) {
  std::string failure;
  try {
    allocate();
  } catch (const DeviceError& error) {
    failure = (size_of(comm) > 1 ? "rank " + std::to_string(rank_in(comm)) + ": " : "") + error.what();
  }
  failure = first_nonempty(comm, failure);
  if (!failure.empty()) throw AllocationError(failure);
}

}  // namespace halox::detail
