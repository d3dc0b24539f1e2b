// Also the main() of the tests that run as an MPI job.
#include "tests/support/ranks.hpp"

#include <gtest/gtest.h>

#include <array>
#include <chrono>
#include <set>
#include <thread>

#include "comm/methods/registry.hpp"
#include "comm/platform/environment.hpp"
#include "comm/platform/mpi.hpp"
#include "comm/platform/nccl_library.hpp"
#include "halox/exchange.hpp"
#include "kernels/runtime/gpus.hpp"

namespace halox::tests {
namespace {

constexpr int full_job = 8;
constexpr bool built_with_cuda = HALOX_HAS_CUDA;
#ifdef OPEN_MPI
constexpr bool has_partitions = OMPI_MAJOR_VERSION >= 5;
constexpr bool partitions_need_the_world = true;
#else
constexpr bool has_partitions = MPI_VERSION >= 4;
constexpr bool partitions_need_the_world = false;
#endif

Prepared prepared;
int scenarios_left_out = 0;
int scenarios_not_offered = 0;

void sleeping_barrier() {
  MPI_Request barrier = MPI_REQUEST_NULL;
  MPI_Ibarrier(MPI_COMM_WORLD, &barrier);
  for (int arrived = 0; MPI_Test(&barrier, &arrived, MPI_STATUS_IGNORE) == MPI_SUCCESS && arrived == 0;) {
    std::this_thread::sleep_for(std::chrono::microseconds(300));
  }
}

/// Debian's Open MPI cannot, even on host memory, on one rank or over TCP.
bool can_create_a_window(MPI_Comm comm) {
  alignas(64) std::array<char, 64> memory{};
  const auto returns_errors = detail::Communicator::duplicate(comm);
  MPI_Win window = MPI_WIN_NULL;
  if (MPI_Win_create(memory.data(), memory.size(), 1, MPI_INFO_NULL, returns_errors, &window) != MPI_SUCCESS) {
    return false;
  }
  MPI_Win_free(&window);
  return true;
}

bool has_a_card_each(MPI_Comm comm) {
  const std::size_t card = std::hash<std::string>{}(kernels::current_gpu().bus_id);
  const std::vector<std::size_t> cards = detail::gather_all(detail::Communicator::node_of(comm), card);
  return std::set(cards.begin(), cards.end()).size() == cards.size();
}

/// A rank that has failed may have left the others' path, and they would wait for it for ever.
class AbortOnFailure final : public testing::EmptyTestEventListener {
  void OnTestPartResult(const testing::TestPartResult& result) override {
    if (!result.failed()) return;
    std::cerr << "rank " << detail::rank_in(MPI_COMM_WORLD) << ": " << result << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
};

}  // namespace

int world_size() { return detail::size_of(MPI_COMM_WORLD); }

std::string test_name(const testing::TestParamInfo<std::string>& info) {
  std::string name = info.param;
  std::ranges::replace(name, '-', '_');
  return name;
}

void on_first(int ranks, const std::function<void(MPI_Comm)>& scenario) {
  ASSERT_LE(ranks, full_job);
  if (ranks > world_size()) {
    ++scenarios_left_out;
    return;
  }
  if (detail::rank_in(MPI_COMM_WORLD) < ranks) {
    MPI_Group all = MPI_GROUP_NULL;
    MPI_Group first = MPI_GROUP_NULL;
    MPI_Comm comm = MPI_COMM_NULL;
    int range[1][3] = {{0, ranks - 1, 1}};  // NOLINT(*-c-arrays)
    MPI_Comm_group(MPI_COMM_WORLD, &all);
    MPI_Group_range_incl(all, 1, range, &first);
    MPI_Comm_create_group(MPI_COMM_WORLD, first, 0, &comm);
    scenario(comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&first);
    MPI_Group_free(&all);
  }
  sleeping_barrier();
}

bool is_offered(MPI_Comm comm, const std::string& method) {
  if (method == "partitioned") {
    return has_partitions && (!partitions_need_the_world || detail::size_of(comm) == world_size());
  }
  if (method != "nccl") return true;
  // The emulator always has NCCL, so there a failure to load it must fail the test.
  const bool loads = prepared.name == "emulated" || detail::device_failure(detail::nccl).empty();
  return detail::on_all(comm, has_a_card_each(comm) && loads);
}

void on_first_with(const std::string& method, int ranks, const std::function<void(MPI_Comm)>& scenario) {
  on_first(ranks, [&](MPI_Comm comm) {
    if (is_offered(comm, method)) return scenario(comm);
    ++scenarios_not_offered;
  });
}

const Prepared& gpu() { return prepared; }

std::vector<Memory> memories() {
  return built_with_cuda ? std::vector{Memory::host, Memory::device} : std::vector{Memory::host};
}

std::vector<std::string> backends() {
  return built_with_cuda ? std::vector<std::string>{"cpu", "cuda"} : std::vector<std::string>{"cpu"};
}

std::vector<Memory> memories_for(const std::string& method) {
  return detail::is_in_stream(method) ? std::vector{Memory::device} : memories();
}

std::vector<std::string> methods_built() {
  std::vector<std::string> methods = method_names();
  if (has_partitions) methods.emplace_back("partitioned");
  if (built_with_cuda) methods.insert(methods.end(), {"ipc", "nccl"});
  return methods;
}

bool is_full_run() { return !detail::environment("HALOX_TEST_FULL").empty(); }

bool is_in_share(std::size_t n, std::size_t shares) {
  return is_full_run() || (n + std::stoul("0" + detail::environment("HALOX_TEST_SHARE"))) % shares == 0;
}

std::optional<bool> takes_device_memory(MPI_Comm comm, const std::string& method) {
  if (detail::is_in_stream(method)) return true;
  if (method == "shared") return false;
  const std::string takers = detail::environment("HALOX_TEST_DEVICE_BUFFERS");
  if (takers.empty()) return std::nullopt;
  if (!method.starts_with("rma-")) return takers != "none";
  return takers == "all" && can_create_a_window(comm);
}

}  // namespace halox::tests

int main(int argc, char** argv) {
  using namespace halox;
  testing::InitGoogleTest(&argc, argv);
  tests::prepared = prepare();
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);

  // Under the wrong launcher, one-rank jobs would pass everything.
  if (std::to_string(tests::world_size()) != detail::environment("HALOX_TEST_RANKS") ||
      (tests::built_with_cuda && tests::gpu().gpu < 0)) {
    std::cerr << "these tests need a GPU and HALOX_TEST_RANKS ranks, and have " << tests::world_size() << " ranks. "
              << tests::gpu().why_none << '\n';
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  testing::TestEventListeners& listeners = testing::UnitTest::GetInstance()->listeners();
  if (detail::rank_in(MPI_COMM_WORLD) > 0) delete listeners.Release(listeners.default_result_printer());
  listeners.Append(new tests::AbortOnFailure);
  const int status = RUN_ALL_TESTS();
  if (tests::scenarios_left_out > 0 && detail::rank_in(MPI_COMM_WORLD) == 0) {
    std::cout << "left out: " << tests::scenarios_left_out << " scenarios that need more ranks\n";
  }
  if (tests::scenarios_not_offered > 0 && detail::rank_in(MPI_COMM_WORLD) == 0) {
    std::cout << "left out: " << tests::scenarios_not_offered
              << " scenarios whose method is not offered on their ranks\n";
  }
  MPI_Finalize();
  return testing::UnitTest::GetInstance()->test_to_run_count() > 0 ? status : 1;
}
