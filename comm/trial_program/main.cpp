// halox-trial: the process that is allowed to crash. It tells its parent each step before it takes it.
//
//   halox-trial trial GPU unless-no|even-if-no METHOD...
#include <sys/resource.h>

#include <csignal>
#include <cstdio>
#include <span>

#include "comm/capability/child_process.hpp"
#include "comm/capability/query.hpp"
#include "comm/capability/transfer_check.hpp"
#include "kernels/gpus.hpp"

namespace halox::detail {
namespace {

void say(const std::string& message) {
  std::printf("%s%s\n", std::string(message_mark).c_str(), message.c_str());
  std::fflush(stdout);
}

/// Host memory that takes the device's code path, MPI_Win_create included: the control of a trial.
std::string try_method(const MethodInfo& info, kernels::Device& device) {
  // Libraries copy small messages through their own buffers and move large ones in other ways.
  for (const Index bytes : {Index{64}, Index{4} << 20U}) {
    MethodSetup setup{MPI_COMM_WORLD, {}, Memory::device, &device, {}};
    setup.traffic.add(0, bytes, bytes);
    try {
      OwnedMethod method = make_method(info, setup);
      if (!transfers_are_right(method, setup)) return "gave wrong data";
    } catch (const Error& error) {
      return std::string("was refused: ") + error.what();
    }
  }
  return "works";
}

bool attempt(const MethodInfo& info, const std::string& memory, kernels::Device& device) {
  const std::string subject = std::string(info.name) + " " + memory + " ";
  say(subject + "begins");
  const std::string result = try_method(info, device);
  say(subject + result);
  return result == "works";
}

void trial(bool even_if_no, std::span<const std::string> names) {
  const Claim claim = query_device_support();
  if (claim.answer == Answer::no && !even_if_no) {
    say("stopped, since " + claim.source);
    return;
  }
  const auto host = kernels::make_cpu_device(1);
  const auto gpu = kernels::make_cuda_device();
  for (const std::string& name : names) {
    if (attempt(method_named(name), "host", *host)) attempt(method_named(name), "device", *gpu);
  }
}

int run(const std::vector<std::string>& arguments) {
  if (arguments.size() < 4 || arguments[0] != "trial") {
    std::fputs("halox-trial is started by halox. To test an MPI, run `halox doctor`.\n", stderr);
    return 2;
  }
  const rlimit no_core_file{0, 0};
  setrlimit(RLIMIT_CORE, &no_core_file);
  kernels::select_gpu(std::stoi(arguments[1]));

  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  for (const int fault : {SIGSEGV, SIGBUS, SIGABRT}) std::signal(fault, SIG_DFL);  // No slow backtraces.
  say("started");
  trial(arguments[2] == "even-if-no", std::span(arguments).subspan(3));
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
