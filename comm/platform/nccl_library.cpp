#include "comm/platform/nccl_library.hpp"

#include <dlfcn.h>

#include "comm/platform/environment.hpp"
#include "halox/error.hpp"

namespace halox::detail {
namespace {

void* found_or_throw(void* found) {
  if (found != nullptr) return found;
  throw DeviceError(std::string("NCCL cannot be loaded (") + dlerror() +
                    "); put libnccl.so.2 on LD_LIBRARY_PATH, or name it in HALOX_NCCL");
}

Nccl load_nccl() {
  const std::string named = environment("HALOX_NCCL");
  void* const library = found_or_throw(dlopen(named.empty() ? "libnccl.so.2" : named.c_str(), RTLD_NOW));
  const auto find = [&]<class Call>(Call& call, const char* name) {
    call = reinterpret_cast<Call>(found_or_throw(dlsym(library, name)));
  };
  Nccl calls{};
  find(calls.get_unique_id, "ncclGetUniqueId");
  find(calls.comm_init_rank, "ncclCommInitRank");
  find(calls.comm_destroy, "ncclCommDestroy");
  find(calls.comm_abort, "ncclCommAbort");
  find(calls.comm_get_async_error, "ncclCommGetAsyncError");
  find(calls.group_start, "ncclGroupStart");
  find(calls.group_end, "ncclGroupEnd");
  find(calls.send, "ncclSend");
  find(calls.recv, "ncclRecv");
  find(calls.get_error_string, "ncclGetErrorString");
  return calls;
}

}  // namespace

void Nccl::check(Result result, const char* call) const {
  if (result == 0) return;
  throw DeviceError(std::string(call) + " failed: " + get_error_string(result) + "; NCCL_DEBUG=WARN tells more");
}

const Nccl& nccl() {
  static const Nccl loaded = load_nccl();
  return loaded;
}

}  // namespace halox::detail
