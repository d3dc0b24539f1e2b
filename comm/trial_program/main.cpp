// halox-trial: the process that is allowed to crash. It tells its parent each step before it takes it.
//
//   halox-trial trial GPU unless-no|even-if-no METHOD...    one rank, for halox::prepare()
//   halox-trial describe                                    under a launcher, for halox doctor
//   halox-trial check NAME host|device                      likewise
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <fstream>
#include <set>
#include <span>

#include "comm/capability/child_process.hpp"
#include "comm/capability/query.hpp"
#include "comm/trial_program/checks.hpp"
#include "halox/prepare.hpp"
#include "kernels/runtime/gpus.hpp"

namespace halox::detail {
namespace {

constexpr unsigned longest_life_seconds = 600;

void say(const std::string& message) {
  std::printf("%s%s\n", std::string(message_mark).c_str(), message.c_str());
  std::fflush(stdout);
}

/// Some libraries remove these files only when they end in good order.
void name_shared_memory_files() {
  std::ifstream maps("/proc/self/maps");
  std::set<std::string> files;
  for (std::string line; std::getline(maps, line);) {
    const std::size_t path = line.find(" /dev/shm/");
    if (path != std::string::npos && !line.ends_with("(deleted)")) files.insert(line.substr(path + 1));
  }
  for (const std::string& file : files) say(std::string(shared_file_mark) + file);
}

void start_mpi() {
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  for (const int fault : {SIGSEGV, SIGBUS, SIGABRT}) std::signal(fault, SIG_DFL);  // No slow backtraces.
  name_shared_memory_files();
  say("started");
}

bool attempt(const MethodInfo& info, const std::string& memory, kernels::Device& device) {
  const std::string subject = std::string(info.name) + " " + memory + " ";
  say(subject + "begins");
  const std::string result = try_method(info, Memory::device, device);
  say(subject + result);
  return result == "works";
}

void trial(int gpu_number, bool even_if_no, std::span<const std::string> names) {
  kernels::select_gpu(gpu_number);
  start_mpi();
  const Claim claim = query_device_support();
  if (claim.answer == Answer::no && !even_if_no) {
    say("stopped, since " + claim.source);
    return;
  }
  const auto host = kernels::make_cpu_device(1);
  const auto gpu = kernels::make_cuda_device();
  for (const std::string& name : names) {
    if (attempt(method_named(name), "host", *host)) attempt(method_named(name), "device", *gpu);
    gpu->allocate(1);  // Throws once an error has spoilt the CUDA context, for which no later method may be blamed.
  }
}

void describe() {
  const Prepared gpu = halox::prepare({.trial = false});
  start_mpi();
  std::array<char, MPI_MAX_PROCESSOR_NAME> host{};
  int length = 0;
  MPI_Get_processor_name(host.data(), &length);
  const Claim claim = query_device_support();
  const bool spans_nodes = size_of(Communicator::node_of(MPI_COMM_WORLD)) < size_of(MPI_COMM_WORLD);
  const std::string binding = gpu.gpu < 0
                                  ? "no GPU (" + gpu.why_none + ")"
                                  : "GPU " + std::to_string(gpu.gpu) + " of " + std::to_string(gpu.visible_gpus) +
                                        " visible (" + gpu.name + ", " + gpu.bus_id + ")";
  std::string message = "rank";
  for (const std::string& field :
       {std::to_string(rank_in(MPI_COMM_WORLD)), std::to_string(size_of(MPI_COMM_WORLD)),
        std::to_string(spans_nodes ? 1 : 0), std::to_string(gpu.gpu < 0 ? 0 : gpu.visible_gpus),
        std::string(host.data()), binding, std::string(name_of(claim.answer)) + " (" + claim.source + ")"}) {
    message += field_separator + field;
  }
  say(message);
}

void check_one(const std::string& name, Memory memory) {
  if (memory == Memory::device) halox::prepare({.trial = false});
  start_mpi();
  const auto device = memory == Memory::device ? kernels::make_cuda_device() : kernels::make_cpu_device(1);
  const bool is_method = std::ranges::count(methods, name, &MethodInfo::name) > 0;
  const std::string result = is_method ? try_method(method_named(name), memory, *device) : try_calls(name, *device);
  say("result " + result);
  if (!result.starts_with("was refused")) return;
  usleep(200'000);  // For the launcher to pass that on. Other ranks may be waiting for this one.
  MPI_Abort(MPI_COMM_WORLD, 1);
}

int run(const std::vector<std::string>& words) {
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  // A hung trial must not outlive a parent that was killed.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  alarm(longest_life_seconds);

  if (words.size() >= 4 && words[0] == "trial") {
    trial(std::stoi(words[1]), words[2] == "even-if-no", std::span(words).subspan(3));
  } else if (words.size() == 1 && words[0] == "describe") {
    describe();
  } else if (words.size() == 3 && words[0] == "check") {
    check_one(words[1], words[2] == "device" ? Memory::device : Memory::host);
  } else {
    std::fputs("halox-trial is started by halox. To test an MPI, run `halox doctor`.\n", stderr);
    return 2;
  }
  MPI_Finalize();
  return 0;
}

}  // namespace
}  // namespace halox::detail

int main(int argc, char** argv) {
  try {
    return halox::detail::run({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
