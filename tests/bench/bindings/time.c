// As time.cpp.
#include <halox/halox.h>
#include <stdio.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  static double cells[18][18][18];
  const halox_field field = {.array = {.data = cells, .type = HALOX_FLOAT64, .axes = 3, .extents = {18, 18, 18}},
                             .shape = {32, 16, 16},
                             .start = {16 * rank, 0, 0},
                             .halo_low = {1, 1, 1},
                             .halo_high = {1, 1, 1},
                             .periodic = {1, 1, 1},
                             .faces_only = 1};
  halox_exchange* exchange = NULL;
  int failed = halox_create(MPI_COMM_WORLD, 1, &field, NULL, &exchange) != HALOX_OK;
  double times[51];
  for (int batch = 0; batch < 51; ++batch) {
    const double begin = MPI_Wtime();
    for (int n = 0; n < 1000; ++n) failed |= halox_run(exchange, 1, &field.array, NULL) != HALOX_OK;
    times[batch] = (MPI_Wtime() - begin) * 1e3;
  }
  for (int batch = 0; rank == 0 && batch < 51; ++batch) printf("%g\n", times[batch]);
  halox_destroy(exchange);
  MPI_Finalize();
  return failed;
}
