// Gray-Scott reaction and diffusion: a solver with its own arrays and kernel, which leaves only the halos to halox.
// Every rank also solves the whole problem alone, and expects the same bits in its block.
#include <cstdio>
#include <halox/halox.hpp>
#include <vector>

#ifdef WITH_CUDA
#include <cuda_runtime.h>
#endif

using halox::Box;
using halox::Index3;
using View = halox::View<double>;

struct Step {
  View u, v, next_u, next_v;
  Box box{};

  constexpr void update(const Index3& cell) const {
    const auto laplacian = [&](const View& field) {
      const double* here = &field[cell];
      return here[-1] + here[1] + here[-field.shape.row_pitch] + here[field.shape.row_pitch] - 4 * here[0];
    };
    const double reaction = u[cell] * v[cell] * v[cell];
    next_u[cell] = u[cell] + 0.16 * laplacian(u) - reaction + 0.035 * (1 - u[cell]);
    next_v[cell] = v[cell] + 0.08 * laplacian(v) + reaction - 0.1 * v[cell];
  }
};

#ifdef WITH_CUDA
__global__ void update_cells(Step step) {
  const Index3 cell{step.box.lo[0] + blockIdx.x * blockDim.x + threadIdx.x, step.box.lo[1] + blockIdx.y, 0};
  if (cell[0] < step.box.hi[0]) step.update(cell);
}
#endif

void compute(Step step, const Box& box, halox::Stream stream) {
  step.box = box;
  if (stream.handle == nullptr) return for_each_cell(box, [&](const Index3& cell) { step.update(cell); });
#ifdef WITH_CUDA
  cudaLaunchConfig_t config{};
  config.gridDim = dim3((box.extent(0) + 31) / 32, box.extent(1));
  config.blockDim = dim3(32);
  config.stream = static_cast<cudaStream_t>(stream.handle);
  if (!box.empty()) cudaLaunchKernelEx(&config, update_cells, step);
#endif
}

/// Returns v on this rank's block, in `cells`.
View solve(MPI_Comm comm, bool on_gpu, Box& block, std::vector<double>& cells) {
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(comm, &rank);
  MPI_Comm_size(comm, &ranks);
  const halox::Decomposition decomposition({.cells = {96, 64, 1}, .periodic = {true, true, false}}, ranks);
  const halox::Halo halo{.low = {1, 1, 0}, .high = {1, 1, 0}, .corners = false};
  block = decomposition.block(rank);

  const auto shape = halox::ArrayShape::dense(halo.around(block));
  const halox::Index size = shape.box.volume();
  cells.assign(4 * size, 0);
  for_each_cell(block, [&](const Index3& cell) {
    const bool seeded = cell[0] / 10 == 4 && cell[1] / 7 == 4;
    cells[shape.offset(cell)] = seeded ? 0.5 : 1;
    cells[size + shape.offset(cell)] = seeded ? 0.25 : 0;
  });
  double* data = cells.data();
  halox::Stream stream;  // Stays null on the CPU.
#ifdef WITH_CUDA
  const std::size_t bytes = cells.size() * sizeof(double);
  cudaStream_t own = nullptr;
  if (on_gpu) {
    cudaStreamCreateWithFlags(&own, cudaStreamNonBlocking);
    cudaMalloc(&data, bytes);
    cudaMemcpyAsync(data, cells.data(), bytes, cudaMemcpyHostToDevice, own);
    stream = {own};
  }
#endif
  Step step{{data, shape}, {data + size, shape}, {data + 2 * size, shape}, {data + 3 * size, shape}};

  halox::Exchange exchange(comm, decomposition, halo, {step.u, step.v},
                           {.memory = on_gpu ? halox::Memory::device : halox::Memory::host});
  for (int n = 0; n < 400; ++n) {
    halox::Pending pending = exchange.start({step.u, step.v}, stream);
    compute(step, exchange.interior(), stream);
    pending.wait();
    for (const Box& part : exchange.rim()) compute(step, part, stream);
    step = {step.next_u, step.next_v, step.u, step.v};
  }
  if (rank == 0 && comm == MPI_COMM_WORLD) {
    std::printf("%s: %s\n", exchange.path().method.c_str(), exchange.path().reason.c_str());
  }
#ifdef WITH_CUDA
  if (on_gpu) {
    cudaMemcpyAsync(cells.data(), data, bytes, cudaMemcpyDeviceToHost, own);
    cudaStreamSynchronize(own);
    cudaStreamDestroy(own);
    cudaFree(data);
  }
#endif
  return {cells.data() + (step.v.data - data), shape};
}

int main(int argc, char** argv) {
  int on_gpu = halox::prepare().gpu >= 0 ? 1 : 0;  // Before MPI_Init.
  MPI_Init(&argc, &argv);
  MPI_Allreduce(MPI_IN_PLACE, &on_gpu, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);

  Box block;
  std::vector<double> alone;
  std::vector<double> together;
  const View expected = solve(MPI_COMM_SELF, on_gpu != 0, block, alone);
  const View v = solve(MPI_COMM_WORLD, on_gpu != 0, block, together);
  int wrong = 0;
  for_each_cell(block, [&](const Index3& cell) { wrong += v[cell] == expected[cell] ? 0 : 1; });
  std::printf("%d cells differ from the one-rank run; v at the centre is %.6f\n", wrong, expected[{48, 32, 0}]);
  MPI_Finalize();
  return wrong == 0 ? 0 : 1;
}
