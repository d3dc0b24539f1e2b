// Cloud-in-cell deposit of particles on a periodic grid. A particle near a block's edge gives some of its charge to
// ghosts, and halox_accumulate takes that to the ranks that own those cells.
#include <halox/halox.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { ny = 24, nx = 40, particles = 100000 };

static void check(halox_status status) {
  if (status == HALOX_OK) return;
  fprintf(stderr, "%s\n", halox_last_error());
  MPI_Abort(MPI_COMM_WORLD, 1);
}

/// Returns the block from `start` with a ghost behind it on each axis, and the charge of the particles in it.
static double* deposit(const int64_t start[2], const int64_t count[2]) {
  const int64_t row = count[1] + 1;
  double* charge = calloc((count[0] + 1) * row, sizeof *charge);
  if (charge == NULL) abort();
  for (int n = 0; n < particles; ++n) {
    const double y = fmod(n * sqrt(2), ny);
    const double x = fmod(n * sqrt(3), nx);
    const int64_t j = (int64_t)y - start[0];
    const int64_t i = (int64_t)x - start[1];
    if (j < 0 || j >= count[0] || i < 0 || i >= count[1]) continue;
    const double up = y - floor(y);
    const double right = x - floor(x);
    charge[j * row + i] += (1 - up) * (1 - right);
    charge[j * row + i + 1] += (1 - up) * right;
    charge[(j + 1) * row + i] += up * (1 - right);
    charge[(j + 1) * row + i + 1] += up * right;
  }
  return charge;
}

/// Against a deposit on the whole grid, with its ghosts folded back by hand.
static double largest_error(const double* charge, const int64_t start[2], const int64_t count[2]) {
  double* whole = deposit((int64_t[]){0, 0}, (int64_t[]){ny, nx});
  for (int i = 0; i <= nx; ++i) whole[i] += whole[ny * (nx + 1) + i];
  for (int j = 0; j < ny; ++j) whole[j * (nx + 1)] += whole[j * (nx + 1) + nx];
  double error = 0;
  for (int64_t j = 0; j < count[0]; ++j) {
    for (int64_t i = 0; i < count[1]; ++i) {
      error = fmax(error, fabs(charge[j * (count[1] + 1) + i] - whole[(start[0] + j) * (nx + 1) + start[1] + i]));
    }
  }
  free(whole);
  MPI_Allreduce(MPI_IN_PLACE, &error, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return error;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  int parts[2] = {0, 0};
  MPI_Comm cart = MPI_COMM_NULL;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 2, parts);
  MPI_Cart_create(MPI_COMM_WORLD, 2, parts, (int[]){1, 1}, 0, &cart);

  halox_field field = {.name = "charge", .shape = {ny, nx}, .halo_high = {1, 1}, .periodic = {1, 1}};
  int64_t count[2];
  check(halox_cart_block(cart, 2, field.shape, field.start, count));
  double* charge = deposit(field.start, count);
  field.array =
      (halox_array){.data = charge, .type = HALOX_FLOAT64, .axes = 2, .extents = {count[0] + 1, count[1] + 1}};

  halox_exchange* exchange = NULL;
  check(halox_create(cart, 1, &field, NULL, &exchange));
  check(halox_accumulate(exchange, 1, &field.array, NULL));
  halox_destroy(exchange);

  const int is_right = largest_error(charge, field.start, count) < 1e-9;
  if (rank == 0) {
    printf("%d particles on %d x %d ranks: %s\n", particles, parts[0], parts[1], is_right ? "right" : "WRONG");
  }
  free(charge);
  MPI_Comm_free(&cart);
  MPI_Finalize();
  return !is_right;
}
