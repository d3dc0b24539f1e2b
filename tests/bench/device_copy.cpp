// Prints a GPU's copy bandwidth, and the rate that it allows a stencil that sweeps the grid once a step.
#include <cstdio>

#include "kernels/device.hpp"
#include "kernels/gpus.hpp"
#include "kernels/stopwatch.hpp"

int main() {
  using namespace halox::kernels;
  constexpr halox::Index bytes = halox::Index{1} << 30U;
  constexpr int copies = 20;
  select_gpu(0);
  const auto device = make_cuda_device();
  const Buffer from = device->allocate(bytes);
  const Buffer to = device->allocate(bytes);
  const auto queue = device->make_queue(1);
  const Stopwatch watch;
  for (int n = 0; n < copies; ++n) queue->copy(to.get(), from.get(), bytes);
  queue->mark(0);
  queue->wait(0);
  const double rate = 2.0 * bytes * copies / watch.seconds() * 1e-9;
  std::printf("device copy: %.0f GB/s, which allows %.1f GLUP/s in double\n", rate, rate / 16);
}
