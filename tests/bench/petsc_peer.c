// Microseconds for one halo exchange by PETSc, on 2 ranks. Every ghost is checked.
//   petsc_peer box EDGE COMPONENTS           a periodic DMDA, EDGE^3 cells a rank, one ghost all round
//   petsc_peer list OWNED GHOSTS COMPONENTS  a star forest: ghosts at the array's end, and their owners scattered
#include <petscdmda.h>
#include <petscsf.h>

static DM grid;
static Vec local;
static PetscSF forest;
static MPI_Datatype entry;
static double* roots;
static double* leaves;

static void exchange_box(void) {
  DMLocalToLocalBegin(grid, local, INSERT_VALUES, local);
  DMLocalToLocalEnd(grid, local, INSERT_VALUES, local);
}

static void exchange_list(void) {
  PetscSFBcastBegin(forest, entry, roots, leaves, MPI_REPLACE);
  PetscSFBcastEnd(forest, entry, roots, leaves, MPI_REPLACE);
}

static void print_median(void (*exchange)(void)) {
  double samples[21];
  int repeats = 1;
  for (int n = -12; n < 21; ++n) {
    MPI_Barrier(PETSC_COMM_WORLD);
    double seconds = -MPI_Wtime();
    for (int repeat = 0; repeat < repeats; ++repeat) exchange();
    seconds += MPI_Wtime();
    MPI_Bcast(&seconds, 1, MPI_DOUBLE, 0, PETSC_COMM_WORLD);
    if (n >= 0) samples[n] = seconds / repeats;
    if (n < 0 && seconds < 0.01) repeats *= 2;
  }
  PetscSortReal(21, samples);
  PetscPrintf(PETSC_COMM_WORLD, "%.3f\n", 1e6 * samples[10]);
}

static long wrong_ghosts_of_box(int edge, int components) {
  DMDALocalInfo at;
  double**** u;
  long wrong = 0;
  DMDACreate3d(PETSC_COMM_WORLD, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC, DM_BOUNDARY_PERIODIC, DMDA_STENCIL_BOX,
               edge, edge, 2 * edge, 1, 1, 2, components, 1, NULL, NULL, NULL, &grid);
  DMSetUp(grid);
  DMCreateLocalVector(grid, &local);
  DMDAGetLocalInfo(grid, &at);
  DMDAVecGetArrayDOF(grid, local, (void*)&u);
  for (int k = at.zs; k < at.zs + at.zm; ++k) {
    for (int j = 0; j < edge; ++j) {
      for (int i = 0; i < edge; ++i) u[k][j][i][components - 1] = (k * edge + j) * edge + i;
    }
  }
  DMDAVecRestoreArrayDOF(grid, local, (void*)&u);
  print_median(exchange_box);
  DMDAVecGetArrayDOF(grid, local, (void*)&u);
  for (int k = at.gzs; k < at.gzs + at.gzm; ++k) {
    for (int j = -1; j <= edge; ++j) {
      const int row = (k + at.mz) % at.mz * edge + (j + edge) % edge;
      for (int i = -1; i <= edge; ++i) wrong += u[k][j][i][components - 1] != row * edge + (i + edge) % edge;
    }
  }
  return wrong;
}

static long wrong_ghosts_of_list(int owned, int ghosts, int components) {
  PetscSFNode* owners;
  long wrong = 0;
  int rank;
  MPI_Comm_rank(PETSC_COMM_WORLD, &rank);
  roots = calloc((size_t)(owned + ghosts) * components, sizeof(double));
  leaves = roots + (size_t)owned * components;
  owners = calloc(ghosts, sizeof *owners);
  for (int n = 0; n < ghosts; ++n) owners[n] = (PetscSFNode){1 - rank, (int)(n * 104729L % owned)};
  for (int n = 0; n < owned; ++n) roots[(long)n * components] = (double)rank * owned + n;
  PetscSFCreate(PETSC_COMM_WORLD, &forest);
  PetscSFSetGraph(forest, owned, ghosts, NULL, PETSC_OWN_POINTER, owners, PETSC_COPY_VALUES);
  MPI_Type_contiguous(components, MPI_DOUBLE, &entry);
  MPI_Type_commit(&entry);
  print_median(exchange_list);
  for (long n = 0; n < ghosts; ++n) wrong += leaves[n * components] != (double)(1 - rank) * owned + owners[n].index;
  free(owners);
  return wrong;
}

int main(int argc, char** argv) {
  int numbers[3] = {0};
  for (int n = 0; n < 3 && n + 2 < argc; ++n) numbers[n] = (int)strtol(argv[n + 2], NULL, 10);
  if (numbers[0] < 1 || numbers[1] < 1) return 2;
  PetscInitialize(NULL, NULL, NULL, NULL);
  const long wrong = argc == 4 ? wrong_ghosts_of_box(numbers[0], numbers[1])
                               : wrong_ghosts_of_list(numbers[0], numbers[1], numbers[2]);
  PetscFinalize();
  return wrong != 0;
}
