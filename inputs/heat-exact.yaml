# A sine wave decays at a known rate, so the run is checked against the exact solution, cell by cell.
# The tolerance covers the error of the forward-Euler steps; that of the eighth-order Laplacian is far smaller.
grid:
  cells: [128, 96]
  length: [2*pi, 2*pi]
equation: {type: heat, order: 8, diffusivity: 0.5}
fields:
  u: {initial: sin(x)*cos(2*y)}
boundary: periodic
time: {end: 0.2, dt: 1e-4}
validate:
  exact: {u: exp(-2.5*t)*sin(x)*cos(2*y)}
  tolerance: 1e-4
