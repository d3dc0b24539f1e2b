# A Poisson solve by multigrid, with the same bits on any number of ranks.
# It is checked against the exact solution; what remains is the second-order error of the grid.
grid:
  cells: [64, 64, 64]
  length: [1, 1, 1]
equation:
  type: poisson
  source: 3*pi^2 * sin(pi*x)*sin(pi*y)*sin(pi*z)
fields:
  u: {initial: 0}
boundary: {dirichlet: 0}
validate:
  exact: {u: sin(pi*x)*sin(pi*y)*sin(pi*z)}
  tolerance: 3e-4
