// Each rank reads four numbers from the next rank's window, which takes no part: lock, get, unlock.
#include <mpi.h>

#include <array>
#include <cstdio>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  // The size counts bytes. Displacements count the unit after it, here doubles.
  constexpr int count = 8;
  double* mine = nullptr;
  MPI_Win window = MPI_WIN_NULL;
  MPI_Win_allocate(count * sizeof(double), sizeof(double), MPI_INFO_NULL, MPI_COMM_WORLD, static_cast<void*>(&mine),
                   &window);

  // Even stores to one's own window belong in an epoch: the unlock is what publishes them.
  MPI_Win_lock(MPI_LOCK_EXCLUSIVE, rank, 0, window);
  for (int n = 0; n < count; ++n) mine[n] = 100 * rank + n;
  MPI_Win_unlock(rank, window);
  MPI_Barrier(MPI_COMM_WORLD);  // A lock does not wait for the target to have written anything.

  const int next = (rank + 1) % ranks;
  std::array<double, 4> theirs{};
  MPI_Win_lock(MPI_LOCK_SHARED, next, 0, window);
  MPI_Get(theirs.data(), 4, MPI_DOUBLE, next, /*target_disp=*/2, 4, MPI_DOUBLE, window);
  MPI_Win_unlock(next, window);  // Only now has the data arrived.

  std::printf("rank %d got %g to %g\n", rank, theirs.front(), theirs.back());
  MPI_Win_free(&window);  // Collective, so no window vanishes while it is being read.
  MPI_Finalize();
  return theirs.back() == 100 * next + 5 ? 0 : 1;
}
