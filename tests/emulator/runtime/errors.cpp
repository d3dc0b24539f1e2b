#include "tests/emulator/runtime/errors.hpp"

#include <atomic>
#include <map>

#include "tests/emulator/settings.hpp"

namespace emulator {
namespace {

cudaError_t last = cudaSuccess;
std::atomic<cudaError_t> sticky = cudaSuccess;

}  // namespace

cudaError_t noted(cudaError_t status) {
  if (status != cudaSuccess && status != cudaErrorNotReady && !InDriver::now()) last = status;
  return status;
}

int& InDriver::depth() {
  static int calls = 0;
  return calls;
}

cudaError_t sticky_error() { return spoilt_by_mpi ? cudaErrorIllegalAddress : sticky.load(); }
void set_sticky_error(cudaError_t error) { sticky = error; }

}  // namespace emulator

cudaError_t cudaPeekAtLastError() { return emulator::sticky != cudaSuccess ? emulator::sticky.load() : emulator::last; }

cudaError_t cudaGetLastError() {
  const cudaError_t status = cudaPeekAtLastError();
  emulator::last = cudaSuccess;
  return status;
}

const char* cudaGetErrorName(cudaError_t error) { return error == cudaSuccess ? "cudaSuccess" : "cudaError"; }

const char* cudaGetErrorString(cudaError_t error) {
  static const auto& texts = *new std::map<cudaError_t, const char*>{
      {cudaSuccess, "no error"},
      {cudaErrorCapturedEvent, "the event was last recorded in a capture"},
      {cudaErrorDeviceUninitialized, "invalid device context"},
      {cudaErrorDevicesUnavailable, "the device is busy"},
      {cudaErrorHostMemoryAlreadyRegistered, "the memory is pinned already"},
      {cudaErrorHostMemoryNotRegistered, "the memory is not pinned"},
      {cudaErrorIllegalAddress, "a kernel made an illegal memory access"},
      {cudaErrorIllegalState, "not allowed in this state"},
      {cudaErrorInitializationError, "the driver is not initialised"},
      {cudaErrorInvalidConfiguration, "invalid launch configuration"},
      {cudaErrorInvalidDevice, "invalid device number"},
      {cudaErrorInvalidDeviceFunction, "not a kernel"},
      {cudaErrorInvalidMemcpyDirection, "wrong direction for a copy"},
      {cudaErrorInvalidPitchValue, "invalid pitch"},
      {cudaErrorInvalidResourceHandle, "invalid stream or event"},
      {cudaErrorInvalidValue, "invalid argument"},
      {cudaErrorLaunchFailure, "the launch failed"},
      {cudaErrorLaunchOutOfResources, "more threads than the kernel's launch bounds allow"},
      {cudaErrorMemoryAllocation, "out of memory"},
      {cudaErrorMisalignedAddress, "a kernel made a misaligned access"},
      {cudaErrorNoDevice, "no device"},
      {cudaErrorNoKernelImageForDevice, "no kernel image for this device"},
      {cudaErrorNotReady, "not ready"},
      {cudaErrorPeerAccessAlreadyEnabled, "peer access is enabled already"},
      {cudaErrorPeerAccessUnsupported, "these GPUs have no peer access"},
      {cudaErrorStreamCaptureImplicit, "the default stream would wait for a capture"},
      {cudaErrorStreamCaptureInvalidated, "the capture has failed"},
      {cudaErrorStreamCaptureIsolation, "a capture would wait for work outside it"},
      {cudaErrorStreamCaptureUnjoined, "the capture has work that its stream does not wait for"},
      {cudaErrorStreamCaptureUnmatched, "the capture did not begin in this stream"},
      {cudaErrorStreamCaptureUnsupported, "not allowed during a capture"}};
  return texts.contains(error) ? texts.at(error) : "an error that the emulator never gives";
}
