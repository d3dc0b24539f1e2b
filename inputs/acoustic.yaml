# A pressure pulse in three layers of rock under a free surface, with the 25-point stencil of seismic imaging.
# The halo is four cells wide.
grid:
  cells: [160, 160, 120]
  length: [1600, 1600, 1200]  # m; z is depth
  precision: single
equation:
  type: wave
  order: 8
  speed: "z < 400 ? 1800 : (z < 700 + 0.1*x ? 2600 : 3800)"  # m/s
fields:
  pressure: {initial: "exp(-((x-800)^2 + (y-800)^2 + (z-200)^2) / 40^2)"}
boundary:
  x: {neumann: 0}
  y: {neumann: 0}
  z: {low: {dirichlet: 0}, high: {neumann: 0}}
time: {end: 0.35}
output:
  probes: [[80, 80, 85], [140, 80, 20]]
validate:
  reference: reference/acoustic.yaml
  tolerance: 1e-4
