// The list of methods. A new method is one file and its entry here.
#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "comm/methods/method.hpp"

namespace halox::detail {

std::unique_ptr<Method> make_p2p(const MethodSetup& setup);
std::unique_ptr<Method> make_persistent(const MethodSetup& setup);
std::unique_ptr<Method> make_neighbor(const MethodSetup& setup);
std::unique_ptr<Method> make_rma_fence(const MethodSetup& setup);
std::unique_ptr<Method> make_rma_pscw(const MethodSetup& setup);
std::unique_ptr<Method> make_rma_put(const MethodSetup& setup);
std::unique_ptr<Method> make_rma_get(const MethodSetup& setup);
std::unique_ptr<Method> make_shared(const MethodSetup& setup);

/// Which of an MPI's abilities a method needs to work on device memory. Libraries often have one but not the other.
enum class Family { sends, windows, host_only };

struct MethodInfo {
  std::string_view name;
  Family family;
  std::unique_ptr<Method> (*make)(const MethodSetup&);
  std::string_view calls;
  /// Whether `auto` may give it device memory. A window or a collective can pass its one-rank trial and still crash
  /// between nodes, where plain sends work.
  bool automatic_on_device = false;
};

inline constexpr std::array methods{
    MethodInfo{"p2p", Family::sends, make_p2p, "Isend, Irecv", true},
    MethodInfo{"persistent", Family::sends, make_persistent, "Send_init, Recv_init, Startall", true},
    MethodInfo{"neighbor", Family::sends, make_neighbor, "Ineighbor_alltoallv"},
    MethodInfo{"rma-fence", Family::windows, make_rma_fence, "Put between fences"},
    MethodInfo{"rma-pscw", Family::windows, make_rma_pscw, "Put with post, start, complete, wait"},
    MethodInfo{"rma-put", Family::windows, make_rma_put, "Put under lock_all, flush, notice"},
    MethodInfo{"rma-get", Family::windows, make_rma_get, "Get between lock and unlock"},
    MethodInfo{"shared", Family::host_only, make_shared, "Win_allocate_shared, Win_shared_query"},
};

/// Throws UsageError for an unknown name.
const MethodInfo& method_named(std::string_view name);

/// Destroying a method is collective, and frees buffers that MPI may still be writing. So one that is stuck in an
/// exchange, or whose ranks may not all arrive, is left to the end of the process.
struct MethodDeleter {
  CleanExit clean_exit;
  bool mid_exchange = false;

  void operator()(Method* method) const;
};

using OwnedMethod = std::unique_ptr<Method, MethodDeleter>;

inline OwnedMethod make_method(const MethodInfo& info, const MethodSetup& setup) {
  return OwnedMethod(info.make(setup).release());
}

}  // namespace halox::detail
