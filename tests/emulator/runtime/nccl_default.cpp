// A real NCCL has a CUDA runtime of its own, and would find no driver. So halox is pointed at the stand-in.
#include <cstdlib>

namespace {

[[maybe_unused]] const int nccl_is_named = setenv("HALOX_NCCL", HALOX_EMULATED_NCCL, 0);

}  // namespace
