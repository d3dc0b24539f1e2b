// One rank on each node owns a table. The others allocate nothing, find it, and read it with plain loads.
#include <mpi.h>

#include <cstdio>
#include <numeric>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  MPI_Comm node = MPI_COMM_NULL;  // Only the ranks of one node can share memory.
  MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
  int rank = 0;
  MPI_Comm_rank(node, &rank);

  constexpr int count = 1000;
  double* table = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Aint bytes = rank == 0 ? count * sizeof(double) : 0;
  MPI_Win_allocate_shared(bytes, sizeof(double), MPI_INFO_NULL, node, static_cast<void*>(&table), &window);

  // With size zero, the pointer above is useless. Each process has its own address for the owner's memory.
  int unit = 0;
  MPI_Win_shared_query(window, 0, &bytes, &unit, static_cast<void*>(&table));

  // Sync, barrier, sync: the writer's stores come before the readers' loads.
  MPI_Win_lock_all(MPI_MODE_NOCHECK, window);
  if (rank == 0) std::iota(table, table + count, 1.0);
  MPI_Win_sync(window);
  MPI_Barrier(node);
  MPI_Win_sync(window);
  const double sum = std::accumulate(table, table + bytes / unit, 0.0);
  MPI_Win_unlock_all(window);

  std::printf("rank %d of its node sums the table to %g\n", rank, sum);
  MPI_Win_free(&window);
  MPI_Comm_free(&node);
  MPI_Finalize();
  return 2 * sum == count * (count + 1) ? 0 : 1;
}
