# A hump of water collapses in a closed basin, and its wave slows and steepens over a shoal. These are the nonlinear
# shallow-water equations for a flow without vorticity, as one from rest is until it breaks.
# The grid is staggered: eta lies at a cell's centre, u on its low x face and v on its low y face.
parameters: {g: 9.81, density: 1000}  # SI units
grid:
  cells: [240, 160]
  length: [3000, 2000]
coefficients:
  depth: 20 - 15*exp(-((x - 1700)^2 + (y - 1100)^2)/350^2)
equation:
  type: system
  stages:
    - bernoulli: g*eta + 0.25*(u^2 + u[1,0]^2 + v^2 + v[0,1]^2)
    # The faces at i = 0 and j = 0 are walls.
    - u: (i > 0)*(u - dt/dx*(bernoulli - bernoulli[-1,0]))
      v: (j > 0)*(v - dt/dy*(bernoulli - bernoulli[0,-1]))
    - flux_x: 0.5*u*(depth + eta + depth[-1,0] + eta[-1,0])
      flux_y: 0.5*v*(depth + eta + depth[0,-1] + eta[0,-1])
    # What leaves one cell enters the next, so the mass is conserved to rounding.
    - eta: eta - dt/dx*(flux_x[1,0] - flux_x) - dt/dy*(flux_y[0,1] - flux_y)
fields:
  eta: {initial: exp(-((x - 700)^2 + (y - 800)^2)/100^2)}  # The surface's height above its level at rest.
  u: {initial: 0}
  v: {initial: 0}
  bernoulli: {initial: 0}
  flux_x: {initial: 0}
  flux_y: {initial: 0}
boundary: {fixed: 0}  # The other two walls are the faces of the first ghosts.
time: {dt: 0.125, steps: 1000, check_every: 200}  # Stable up to about dt = dx/sqrt(2*g*depth).
output:
  integrals:
    mass: density*eta  # Beyond that of the basin at rest.
    energy: 0.5*density*(g*eta^2 + u*flux_x + v*flux_y)
  probes: [[56, 64], [165, 96]]
validate:
  reference: reference/shallow-water.yaml
  tolerance: 1e-9
