#include "app/job/job.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <chrono>
#include <numeric>
#include <thread>

#include "app/job/crash_handler.hpp"
#include "app/job/rank_monitor.hpp"
#include "comm/capability/advice.hpp"
#include "comm/platform/environment.hpp"
#include "comm/platform/launcher.hpp"

namespace halox::app {

using detail::check;

namespace {

std::string cause_of(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) == nullptr) return error.what();
  return "out of host memory; use a smaller grid or more nodes";
}

/// Under the wrong launcher every process is a rank 0. The first that can tell speaks.
bool speaks_for_its_launch() {
  const detail::Launch launch = detail::launch_from_environment();
  return launch.rank <= (launch.knows_size ? 0 : 1);
}

/// For an error that the other ranks do not know of.
[[noreturn]] void abort_job(const Job& job, const std::exception& error) {
  const bool names_its_rank = job.ranks() == 1 || dynamic_cast<const TimeoutError*>(&error) != nullptr;
  const std::string who = names_its_rank ? "" : fmt::format("rank {}: ", job.rank());
  print_crash_message(("halox: error: " + who + cause_of(error) + "\n").c_str());
  if (job.ranks() > 1) MPI_Abort(MPI_COMM_WORLD, static_cast<int>(Status::failed));
  _exit(static_cast<int>(Status::failed));
}

}  // namespace

Job::Job(MPI_Comm comm)
    : world_(detail::Communicator::duplicate(comm)),
      node_(detail::Communicator::node_of(world_)),
      rank_(detail::rank_in(world_)),
      ranks_(detail::size_of(world_)) {}

int Job::run(const std::function<Status(const Job&)>& work) {
  const detail::Vendor vendor = detail::vendor_of(detail::mpi_library());
  if (vendor == detail::Vendor::cray && detail::launch_from_environment().rank == 0) {  // Its MPI_Init may not return.
    for (const std::string& warning : detail::warnings_about_environment(vendor)) print_warning(warning);
  }
  detail::forget_the_step_of_a_terminal();
  // Nothing here uses a shared file pointer, and these components leave semaphores and lock files behind.
  setenv("OMPI_MCA_sharedfp", "^sm,lockedfile", /*replace=*/0);
  // With sieving, a rank would read its neighbours' cells along with its own.
  setenv("OMPI_MCA_fbtl_posix_read_datasieving", "0", /*replace=*/0);
  // Started alone, Open MPI 4 would launch a daemon: slow, and impossible on a machine with no network.
  setenv("OMPI_MCA_ess_singleton_isolated", "1", /*replace=*/0);
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  Status status = Status::done;
  {
    const Job job(MPI_COMM_WORLD);
    share_crash_flag(job.node());
    const RankMonitor monitor(job);
    try {
      job.check_launcher();
      status = work(job);
    } catch (const Failure& failure) {
      status = failure.status;
      if (job.leads() && (job.ranks() > 1 || speaks_for_its_launch())) print_error(failure.what());
    } catch (const std::exception& error) {
      abort_job(job, error);
    }
    // A launcher kills all ranks when the first one fails, so none may leave before the leader has spoken.
    std::fflush(stdout);
    job.sleeping_barrier();
  }
  MPI_Finalize();
  return static_cast<int>(status);
}

void Job::check_launcher() const {
  const detail::Launch launch = detail::launch_from_environment();
  if (ranks_ > 1 || launch.ranks <= 1) return;
  const std::string fix = launch.variable.starts_with("SLURM")
                              ? "give srun the --mpi= of this MPI (`srun --mpi=list`; often pmix), or use its mpirun"
                              : "use the mpirun that belongs to this MPI";
  if (!speaks_for_its_launch()) std::this_thread::sleep_for(std::chrono::seconds(2));  // Lets the first process speak.
  throw Failure(Status::failed,
                fmt::format("wrong launcher: {} is {}, but {} sees one rank, so these would be separate runs; {}",
                            launch.variable, detail::environment(launch.variable.c_str()), detail::mpi_library(), fix));
}

void Job::together(const std::function<void()>& work) const {
  std::string failure;  // The status as one byte, then the message.
  try {
    work();
  } catch (const Failure& error) {
    failure = static_cast<char>(error.status) + std::string(error.what());
  } catch (const std::exception& error) {
    failure = static_cast<char>(Status::failed) + (ranks_ > 1 ? fmt::format("rank {}: ", rank_) : "") + cause_of(error);
  }
  failure = detail::first_nonempty(world_, failure);
  if (!failure.empty()) throw Failure(static_cast<Status>(failure[0]), failure.substr(1));
}

void Job::warn(const std::string& warning) const {
  const std::string first = detail::first_nonempty(world_, warning);
  if (leads() && !first.empty()) print_warning(first);
}

void Job::sleeping_barrier() const {
  MPI_Request barrier = MPI_REQUEST_NULL;
  check(MPI_Ibarrier(world_, &barrier), "MPI_Ibarrier");
  for (int arrived = 0;; std::this_thread::sleep_for(std::chrono::microseconds(200))) {
    check(MPI_Test(&barrier, &arrived, MPI_STATUS_IGNORE), "MPI_Test");
    if (arrived != 0) return;
  }
}

void Job::combine(void* items, int count, int item_bytes, MPI_User_function* add) const {
  MPI_Datatype item = MPI_DATATYPE_NULL;
  MPI_Op operation = MPI_OP_NULL;
  MPI_Type_contiguous(item_bytes, MPI_BYTE, &item);
  MPI_Type_commit(&item);
  MPI_Op_create(add, /*commute=*/1, &operation);
  const int status = MPI_Allreduce(MPI_IN_PLACE, items, count, item, operation, world_);
  MPI_Op_free(&operation);
  MPI_Type_free(&item);
  check(status, "MPI_Allreduce");
}

std::vector<std::string> Job::gather(const std::string& mine) const {
  const int length = static_cast<int>(mine.size());
  const std::vector<int> lengths = detail::gather_all(world_, length);
  std::vector<int> starts(ranks_);
  std::exclusive_scan(lengths.begin(), lengths.end(), starts.begin(), 0);
  std::string all(leads() ? starts.back() + lengths.back() : 0, '\0');
  check(MPI_Gatherv(mine.data(), length, MPI_CHAR, all.data(), lengths.data(), starts.data(), MPI_CHAR, 0, world_),
        "MPI_Gatherv");
  std::vector<std::string> texts;
  for (int rank = 0; leads() && rank < ranks_; ++rank) texts.push_back(all.substr(starts[rank], lengths[rank]));
  return texts;
}

}  // namespace halox::app
