// Lesson 4: overlap. The interior of a block needs no ghosts, so the GPU updates it while the halo travels.
//
// Before the puts, the host must now wait for the pack alone, so it waits for an event recorded behind it.
//
// The usual mistake is to keep lesson 3's wait for the whole stream. The result is then right, but the interior has
// been finished before the first message leaves, and nothing overlaps.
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
  cudaEvent_t packed = nullptr;
  double* outbox = nullptr;
  double* inbox = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));  // Or MPI's own copies may wait for the interior.
  check(cudaEventCreateWithFlags(&packed, cudaEventDisableTiming));
  check(cudaMalloc(&outbox, bytes));
  check(cudaMalloc(&inbox, bytes));
  MPI_Win window = MPI_WIN_NULL;  // MPI_Win_allocate would give memory on the host.
  MPI_Win_create(inbox, bytes, sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, &window);
  MPI_Win_lock_all(0, window);  // This shuts nobody out. It only allows puts to any rank from now on.

  for (int step = 0; step < steps; ++step) {
    pack(stream, u, outbox);
    check(cudaEventRecord(packed, stream));
    update(stream, u, next, 2, columns - 1);
    check(cudaEventSynchronize(packed));  // The wait: the outbox is full, and the last step has emptied the inbox.

    // What leaves by my right side goes to the left side of the neighbour's inbox.
    MPI_Barrier(MPI_COMM_WORLD);  // All inboxes are free.
    MPI_Put(outbox + right_side, rows, MPI_DOUBLE, right_rank, left_side, rows, MPI_DOUBLE, window);
    MPI_Put(outbox + left_side, rows, MPI_DOUBLE, left_rank, right_side, rows, MPI_DOUBLE, window);
    MPI_Win_flush(right_rank, window);
    MPI_Win_flush(left_rank, window);
    // As in lesson 3. It waits for the interior too, but the halo has travelled by now, and the edges come after both.
    check(cudaDeviceSynchronize());
    MPI_Barrier(MPI_COMM_WORLD);  // All inboxes are full.

    unpack(stream, inbox, u);
    update(stream, u, next, 1, 1);
    update(stream, u, next, columns, columns);
    std::swap(u, next);
  }

  check(cudaDeviceSynchronize());
  MPI_Win_unlock_all(window);
  MPI_Win_free(&window);
  check(cudaFree(outbox));
  check(cudaFree(inbox));
  check(cudaEventDestroy(packed));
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
