#pragma once

namespace halox::kernels {

/// A named stretch of the host's time line in Nsight Systems (an NVTX range). Costs next to nothing without a
/// profiler, and nothing is recorded in a build without CUDA.
class ProfileRange {
 public:
  explicit ProfileRange(const char* name) { begin(name); }
  ProfileRange(const ProfileRange&) = delete;
  ProfileRange& operator=(const ProfileRange&) = delete;
  ~ProfileRange() { end(); }

 private:
  static void begin(const char* name);
  static void end();
};

}  // namespace halox::kernels
