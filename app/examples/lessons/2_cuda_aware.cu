// Lesson 2: CUDA-aware Isend and Irecv. MPI gets the device buffers themselves, so lesson 1's two copies go.
//
// The wait stays. The usual mistake is to drop it with the copies, since a CUDA-aware MPI seems to know about the GPU.
// But it knows only about memory, and nothing of streams: it would send the outbox before the pack has filled it.
//
// An MPI without CUDA support takes these pointers for the host's, and crashes. `halox doctor` tests yours.
#include <mpi.h>
#include <thrust/device_vector.h>
#include <thrust/execution_policy.h>
#include <thrust/for_each.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/transform_reduce.h>

#include <array>
#include <cmath>
#include <cstdio>
#include <numbers>

namespace {

constexpr int columns = 16;         // Of a rank's block, which are 1 to 16.
constexpr int pitch = columns + 2;  // Columns 0 and 17 are the ghosts.
constexpr int rows = 24;
constexpr int steps = 20;
constexpr double rate = 0.2;  // The diffusivity, times dt, over the square of a cell's size.

// A buffer holds two messages of `rows` cells each: that of the left side, and then that of the right.
constexpr int left_side = 0;
constexpr int right_side = rows;

void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  std::fprintf(stderr, "CUDA failed: %s\n", cudaGetErrorString(status));
  MPI_Abort(MPI_COMM_WORLD, 2);
}

/// Enqueues work(n) on the GPU, for n from 0 up to `count`. It returns before the work has begun.
template <class Work>
void enqueue(cudaStream_t stream, int count, Work work) {
  thrust::for_each_n(thrust::cuda::par_nosync.on(stream), thrust::counting_iterator(0), count, work);
}

/// A column's cells lie a row apart, so they are gathered into a buffer.
void pack(cudaStream_t stream, const double* u, double* outbox) {
  enqueue(stream, rows, [=] __device__(int row) {
    outbox[left_side + row] = u[row * pitch + 1];
    outbox[right_side + row] = u[row * pitch + columns];
  });
}

void unpack(cudaStream_t stream, const double* inbox, double* u) {
  enqueue(stream, rows, [=] __device__(int row) {
    u[row * pitch] = inbox[left_side + row];
    u[row * pitch + columns + 1] = inbox[right_side + row];
  });
}

/// One step of the columns from `first` to `last`.
void update(cudaStream_t stream, const double* u, double* next, int first, int last) {
  enqueue(stream, rows * (last - first + 1), [=] __device__(int n) {
    const int row = n / (last - first + 1);
    const int column = first + n % (last - first + 1);
    const auto at = [=](int x, int y) { return u[(y + rows) % rows * pitch + x]; };
    const double around = at(column - 1, row) + at(column + 1, row) + at(column, row - 1) + at(column, row + 1);
    next[row * pitch + column] = at(column, row) + rate * (around - 4 * at(column, row));
  });
}

/// Takes all steps between the arrays `u` and `next`. Their number is even, so the result is in `u`.
void solve(double* u, double* next, int left_rank, int right_rank) {
  constexpr std::size_t bytes = sizeof(double) * 2 * rows;
  cudaStream_t stream = nullptr;
  double* outbox = nullptr;
  double* inbox = nullptr;
  check(cudaStreamCreate(&stream));
  check(cudaMalloc(&outbox, bytes));
  check(cudaMalloc(&inbox, bytes));

  for (int step = 0; step < steps; ++step) {
    pack(stream, u, outbox);
    check(cudaStreamSynchronize(stream));  // The wait: the outbox is full, and the last step has emptied the inbox.

    // What leaves by my right side arrives at the neighbour's left. The tag is the side at which it arrives.
    std::array<MPI_Request, 4> requests{};
    MPI_Irecv(inbox + left_side, rows, MPI_DOUBLE, left_rank, left_side, MPI_COMM_WORLD, &requests.at(0));
    MPI_Irecv(inbox + right_side, rows, MPI_DOUBLE, right_rank, right_side, MPI_COMM_WORLD, &requests.at(1));
    MPI_Isend(outbox + right_side, rows, MPI_DOUBLE, right_rank, left_side, MPI_COMM_WORLD, &requests.at(2));
    MPI_Isend(outbox + left_side, rows, MPI_DOUBLE, left_rank, right_side, MPI_COMM_WORLD, &requests.at(3));
    MPI_Waitall(4, requests.data(), MPI_STATUSES_IGNORE);

    unpack(stream, inbox, u);
    update(stream, u, next, 1, columns);
    std::swap(u, next);
  }

  check(cudaDeviceSynchronize());
  check(cudaFree(outbox));
  check(cudaFree(inbox));
  check(cudaStreamDestroy(stream));
}

/// Starts from one sine wave over the whole plate. A step only scales that, so the exact result is known.
double largest_error(int rank, int ranks) {
  const double kx = 2 * std::numbers::pi / (columns * ranks);
  const double ky = 2 * std::numbers::pi / rows;
  const double decay = std::pow(1 + rate * (2 * std::cos(kx) + 2 * std::cos(ky) - 4), steps);
  std::array<double, std::size_t{rows} * pitch> wave{};
  for (int row = 0; row < rows; ++row) {
    for (int x = 1; x <= columns; ++x) wave[row * pitch + x] = std::sin(kx * (rank * columns + x) + ky * row);
  }

  const thrust::device_vector<double> initial(wave.data(), wave.data() + wave.size());
  thrust::device_vector<double> field(wave.data(), wave.data() + wave.size());
  thrust::device_vector<double> spare(wave.data(), wave.data() + wave.size());
  const double* const first = initial.data().get();
  double* const u = field.data().get();
  solve(u, spare.data().get(), (rank + ranks - 1) % ranks, (rank + 1) % ranks);

  const auto error = [=] __host__ __device__(int n) {
    const int place = n / columns * pitch + n % columns + 1;
    return std::isnan(u[place]) ? HUGE_VAL : std::abs(u[place] - decay * first[place]);
  };
  const auto larger = [] __host__ __device__(double a, double b) { return a > b ? a : b; };
  const thrust::counting_iterator cell(0);
  return thrust::transform_reduce(thrust::device, cell, cell + rows * columns, error, 0.0, larger);
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  int gpus = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  check(cudaGetDeviceCount(&gpus));
  check(cudaSetDevice(rank % gpus));

  double error = largest_error(rank, ranks);
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  const bool is_right = error < 1e-12;
  if (rank == 0) std::printf("%s on %d ranks: the largest error is %.1e\n", is_right ? "right" : "WRONG", ranks, error);
  MPI_Finalize();
  return is_right ? 0 : 1;
}
