// What an address is. This is how an MPI library tells device memory from the host's.
#include "tests/emulator/driver/call.hpp"
#include "tests/emulator/driver/copies.hpp"
#include "tests/emulator/stop.hpp"

using namespace emulator;
using namespace emulator::driver;

namespace {

template <class T>
CUresult answer_as(void* place, std::type_identity_t<T> value) {
  return answer(static_cast<T*>(place), value);
}

/// `found` is null for pageable memory, of which every attribute is null too.
CUresult describe(void* place, CUpointer_attribute attribute, const Allocation* found) {
  const bool is_known = found != nullptr;
  switch (attribute) {
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
      if (!is_known) return answer_as<unsigned>(place, 0);
      return answer_as<unsigned>(place, found->is_on_device() ? CU_MEMORYTYPE_DEVICE : CU_MEMORYTYPE_HOST);
    case CU_POINTER_ATTRIBUTE_CONTEXT:
      return answer_as<CUcontext>(place, is_known ? context_of(found->gpu) : nullptr);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
      return answer_as<int>(place, is_known ? found->gpu : CU_DEVICE_INVALID);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
      return answer_as<std::uint64_t>(place, is_known ? found->id : 0);
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
      return answer_as<int>(place, is_known && found->kind == Allocation::Kind::device ? 1 : 0);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
      return answer_as<int>(place, 0);
    case CU_POINTER_ATTRIBUTE_ALLOWED_HANDLE_TYPES:
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
      return answer_as<std::uint64_t>(place, 0);
    default:
      stop("not implemented: pointer attribute " + std::to_string(attribute));
  }
}

}  // namespace

// Asking for one attribute of pageable memory is an error, and asking for several is not.
CUresult cuPointerGetAttribute(void* place, CUpointer_attribute attribute, CUdeviceptr address) {
  return counted(__func__, [&] {
    const Allocation* const found = allocation_at(pointer_to(address));
    return found != nullptr ? describe(place, attribute, found) : CUDA_ERROR_INVALID_VALUE;
  });
}

CUresult cuPointerGetAttributes(unsigned count, CUpointer_attribute* attributes, void** places, CUdeviceptr address) {
  return counted(__func__, [&] {
    CUresult status = CUDA_SUCCESS;
    for (unsigned n = 0; n < count && status == CUDA_SUCCESS; ++n) {
      status = describe(places[n], attributes[n], allocation_at(pointer_to(address)));
    }
    return status;
  });
}

CUresult cuPointerSetAttribute(const void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  return counted(__func__, [&] {
    const Allocation* const found = allocation_at(pointer_to(address));
    if (found == nullptr || attribute != CU_POINTER_ATTRIBUTE_SYNC_MEMOPS) return CUDA_ERROR_INVALID_VALUE;
    set_synchronous(*found, *static_cast<const int*>(value) != 0);
    return CUDA_SUCCESS;
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr* start, std::size_t* bytes, CUdeviceptr address) {
  return in_context(__func__, [&] {
    const Allocation* const found = allocation_at(pointer_to(address));
    if (found == nullptr) return CUDA_ERROR_NOT_FOUND;
    answer(start, address_of(found->address));  // Either may be left out.
    answer(bytes, found->size);
    return CUDA_SUCCESS;
  });
}
