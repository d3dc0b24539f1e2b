# TeaLeaf's benchmark: heat spreads along a light, crooked pipe in a dense block, by backward Euler and multigrid.
# The reference is the value published for it in UoB-HPC/TeaLeaf, Benchmarks/tea_bm_2.out. For its other sizes,
# use a multiple of 10 cells, so that the pipe's edges lie on faces.
grid:
  cells: [250, 250]
  length: [10, 10]
coefficients:
  pipe: "(x < 6 && y > 1 && y < 2) || (x > 5 && x < 6 && y > 1 && y < 8) || (x > 5 && y > 7 && y < 8)"
  density: "pipe ? 0.1 : 100"
equation:
  type: heat
  diffusivity: 1/density
  face_mean: arithmetic
fields:
  u: {initial: "pipe && x < 1 ? 2.5 : 0.01"}
boundary: {neumann: 0}
time: {scheme: implicit, dt: 0.004, steps: 10}
solver: {tolerance: 1e-11}
output:
  integrals: {U: density*u}
validate:
  tolerance: 1e-8
  reference:
    integrals: {U: 106.27221178646569}
