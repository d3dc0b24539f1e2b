// A flag that all ranks of this job on this node can see, with no MPI call and no communicator in common.
//
// It is the name of an abstract socket: it is local to the node, leaves no file, and ends with its process.
#pragma once

#include <string>
#include <system_error>

namespace halox::detail {

class NodeFlag {
 public:
  NodeFlag() = default;
  NodeFlag(const NodeFlag&) = delete;
  NodeFlag& operator=(const NodeFlag&) = delete;
  ~NodeFlag() { lower(); }

  /// Fails with std::errc::address_in_use if a flag of this name is raised already.
  std::error_code raise(const std::string& name);
  void lower();

  static bool is_raised(const std::string& name);

 private:
  int socket_ = -1;
};

}  // namespace halox::detail
