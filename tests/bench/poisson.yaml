# Poisson's equation, as tests/bench/hypre_peer.c has it.
grid: {cells: [256, 256, 256], length: [1, 1, 1]}
equation: {type: poisson, source: "1 + 5*(i < floor(nx/3))*(j > floor(ny/2)) + sin(9*k/nz)"}
fields:
  u: {initial: 0}
boundary: {dirichlet: 0}
solver: {method: multigrid, tolerance: 1e-8}
