// Passes four numbers in GPU memory around a ring of ranks, through the host if this MPI cannot take a device pointer.
// The library's yes is only a hint: if this crashes, run `halox doctor`, or pass --stage.
#include <cuda_runtime.h>
#include <mpi.h>

#include <array>
#include <cstdio>
#include <string>

extern "C" [[gnu::weak]] int MPIX_Query_cuda_support();  // Null in an MPI that lacks it.

int main(int argc, char** argv) {
  std::array<double, 4> mine{};
  std::array<double, 4> theirs{};
  double* out = nullptr;
  double* in = nullptr;
  if (cudaMalloc(&out, sizeof mine) != cudaSuccess || cudaMalloc(&in, sizeof theirs) != cudaSuccess) {
    std::fputs("this example needs a GPU\n", stderr);
    return 1;
  }
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int previous = (rank + ranks - 1) % ranks;
  const bool told_to_stage = argc > 1 && std::string(argv[1]) == "--stage";
  const bool direct = !told_to_stage && MPIX_Query_cuda_support != nullptr && MPIX_Query_cuda_support() == 1;

  mine.fill(100 + rank);
  cudaMemcpy(out, mine.data(), sizeof mine, cudaMemcpyHostToDevice);
  cudaDeviceSynchronize();  // MPI waits for no stream, and even that copy may still be on its way.

  if (!direct) cudaMemcpy(mine.data(), out, sizeof mine, cudaMemcpyDeviceToHost);
  std::array<MPI_Request, 2> requests{};
  MPI_Irecv(direct ? in : theirs.data(), 4, MPI_DOUBLE, previous, 0, MPI_COMM_WORLD, requests.data());
  MPI_Isend(direct ? out : mine.data(), 4, MPI_DOUBLE, (rank + 1) % ranks, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Waitall(2, requests.data(), MPI_STATUSES_IGNORE);
  if (!direct) cudaMemcpy(in, theirs.data(), sizeof theirs, cudaMemcpyHostToDevice);

  cudaMemcpy(mine.data(), in, sizeof mine, cudaMemcpyDeviceToHost);
  std::printf("rank %d received %g %s\n", rank, mine[3], direct ? "directly" : "through the host");
  MPI_Finalize();
  return mine[3] == 100 + previous ? 0 : 1;
}
