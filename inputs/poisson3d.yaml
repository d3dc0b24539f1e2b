# A Poisson solve that stops at a tolerance, at the same step on any number of ranks.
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
time: {steps: 50000, check_every: 500, tolerance: 1e-6}
validate:
  exact: {u: sin(pi*x)*sin(pi*y)*sin(pi*z)}
  tolerance: 3e-4
