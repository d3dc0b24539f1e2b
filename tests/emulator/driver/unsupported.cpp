// Managed memory, pools and virtual memory, which the emulator does not have. MPI's modules do not load without these
// names. They are defined under other names here, so as not to repeat the parameters that cuda.h declares.
#include "tests/emulator/stop.hpp"

#define HALOX_DRIVER_CALL(name, body)              \
  extern "C" int emulated_##name() __asm__(#name); \
  int emulated_##name() { body; }

// Libraries ask these about every pointer, and CUDA_ERROR_INVALID_VALUE tells them that it is an ordinary one.
HALOX_DRIVER_CALL(cuMemRangeGetAttribute, return 1)
HALOX_DRIVER_CALL(cuMemRetainAllocationHandle, return 1)
// UCX tries these for its own buffers, and after CUDA_ERROR_NOT_SUPPORTED takes plain device memory.
HALOX_DRIVER_CALL(cuMemGetAllocationGranularity, return 801)
HALOX_DRIVER_CALL(cuMemCreate, return 801)
// NVRTC asks for the driver's private calls, for its cache, and compiles without them.
HALOX_DRIVER_CALL(cuGetExportTable, return 801)

#define HALOX_NOT_IMPLEMENTED(name) HALOX_DRIVER_CALL(name, emulator::stop("not implemented: " #name))
HALOX_NOT_IMPLEMENTED(cuMemAddressFree)
HALOX_NOT_IMPLEMENTED(cuMemAddressReserve)
HALOX_NOT_IMPLEMENTED(cuMemAllocManaged)
HALOX_NOT_IMPLEMENTED(cuMemExportToShareableHandle)
HALOX_NOT_IMPLEMENTED(cuMemGetAccess)
HALOX_NOT_IMPLEMENTED(cuMemGetAllocationPropertiesFromHandle)
HALOX_NOT_IMPLEMENTED(cuMemImportFromShareableHandle)
HALOX_NOT_IMPLEMENTED(cuMemMap)
HALOX_NOT_IMPLEMENTED(cuMemPoolDestroy)
HALOX_NOT_IMPLEMENTED(cuMemPoolExportPointer)
HALOX_NOT_IMPLEMENTED(cuMemPoolExportToShareableHandle)
HALOX_NOT_IMPLEMENTED(cuMemPoolGetAccess)
HALOX_NOT_IMPLEMENTED(cuMemPoolImportFromShareableHandle)
HALOX_NOT_IMPLEMENTED(cuMemPoolImportPointer)
HALOX_NOT_IMPLEMENTED(cuMemPoolSetAccess)
HALOX_NOT_IMPLEMENTED(cuMemRelease)
HALOX_NOT_IMPLEMENTED(cuMemSetAccess)
HALOX_NOT_IMPLEMENTED(cuMemUnmap)
