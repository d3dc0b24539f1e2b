// poisson.yaml by hypre's CG with PFMG, in the fastest of its settings that were tried: red-black Gauss-Seidel, and
// coarse operators that are not Galerkin's. Prints the iterations and the residual.
//   mpiexec -n 2 hypre_peer CELLS
#include <HYPRE_struct_ls.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>

enum { entries = 4, red_black_symmetric = 2, non_galerkin = 1 };

// The matrix is symmetric, so it stores the centre and the three low neighbours.
static void set_plane(HYPRE_StructMatrix matrix, HYPRE_StructVector b, int n, int k, double* weights, double* sources) {
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < n; ++i) {
      double* const row = weights + entries * (j * n + i);
      row[0] = 6 + (i == 0) + (j == 0) + (k == 0) + (i == n - 1) + (j == n - 1) + (k == n - 1);
      row[1] = -(i > 0);
      row[2] = -(j > 0);
      row[3] = -(k > 0);
      sources[j * n + i] = (1 + 5 * (i < n / 3) * (j > n / 2) + sin(9.0 * k / n)) / n / n;
    }
  }
  int lo[3] = {0, 0, k};
  int hi[3] = {n - 1, n - 1, k};
  int all[entries] = {0, 1, 2, 3};
  HYPRE_StructMatrixSetBoxValues(matrix, lo, hi, entries, all, weights);
  HYPRE_StructVectorSetBoxValues(b, lo, hi, sources);
}

static void solve(HYPRE_StructMatrix matrix, HYPRE_StructVector b, HYPRE_StructVector u, int speaks) {
  HYPRE_StructSolver cg;
  HYPRE_StructSolver cycle;
  HYPRE_StructPCGCreate(MPI_COMM_WORLD, &cg);
  HYPRE_StructPCGSetTol(cg, 1e-8);
  HYPRE_StructPCGSetTwoNorm(cg, 1);
  HYPRE_StructPFMGCreate(MPI_COMM_WORLD, &cycle);
  HYPRE_StructPFMGSetMaxIter(cycle, 1);
  HYPRE_StructPFMGSetTol(cycle, 0);
  HYPRE_StructPFMGSetZeroGuess(cycle);
  HYPRE_StructPFMGSetRelaxType(cycle, red_black_symmetric);
  HYPRE_StructPFMGSetRAPType(cycle, non_galerkin);
  HYPRE_StructPFMGSetSkipRelax(cycle, 1);
  HYPRE_StructPCGSetPrecond(cg, HYPRE_StructPFMGSolve, HYPRE_StructPFMGSetup, cycle);
  HYPRE_StructPCGSetup(cg, matrix, b, u);
  HYPRE_StructPCGSolve(cg, matrix, b, u);
  int iterations = 0;
  double residual = 0;
  HYPRE_StructPCGGetNumIterations(cg, &iterations);
  HYPRE_StructPCGGetFinalRelativeResidualNorm(cg, &residual);
  if (speaks) printf("%d iterations, residual %.2g\n", iterations, residual);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  HYPRE_Init();
  int rank = 0;
  int ranks = 1;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int n = argc > 1 ? (int)strtol(argv[1], NULL, 10) : 256;
  int lo[3] = {0, 0, n * rank / ranks};
  int hi[3] = {n - 1, n - 1, n * (rank + 1) / ranks - 1};

  HYPRE_StructGrid grid;
  HYPRE_StructGridCreate(MPI_COMM_WORLD, 3, &grid);
  HYPRE_StructGridSetExtents(grid, lo, hi);
  HYPRE_StructGridAssemble(grid);
  HYPRE_StructStencil stencil;
  HYPRE_StructStencilCreate(3, entries, &stencil);
  int offsets[entries][3] = {{0, 0, 0}, {-1, 0, 0}, {0, -1, 0}, {0, 0, -1}};
  for (int entry = 0; entry < entries; ++entry) HYPRE_StructStencilSetElement(stencil, entry, offsets[entry]);

  HYPRE_StructMatrix matrix;
  HYPRE_StructVector b;
  HYPRE_StructVector u;
  HYPRE_StructMatrixCreate(MPI_COMM_WORLD, grid, stencil, &matrix);
  HYPRE_StructMatrixSetSymmetric(matrix, 1);
  HYPRE_StructMatrixInitialize(matrix);
  HYPRE_StructVectorCreate(MPI_COMM_WORLD, grid, &b);
  HYPRE_StructVectorCreate(MPI_COMM_WORLD, grid, &u);
  HYPRE_StructVectorInitialize(b);
  HYPRE_StructVectorInitialize(u);
  double* const values = malloc(sizeof(double) * (entries + 1) * n * n);
  for (int k = lo[2]; k <= hi[2]; ++k) set_plane(matrix, b, n, k, values + n * n, values);
  free(values);
  HYPRE_StructMatrixAssemble(matrix);
  HYPRE_StructVectorAssemble(b);
  HYPRE_StructVectorAssemble(u);

  solve(matrix, b, u, rank == 0);
  MPI_Finalize();
  return 0;
}
