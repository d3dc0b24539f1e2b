# Gray-Scott reaction and diffusion: v feeds on u, which spreads twice as fast, and three seeds grow into a maze.
# Other rates give other patterns: --set parameters.feed=0.03 --set validate=null makes spots that divide.
parameters: {feed: 0.042, kill: 0.062, diffusivity_u: 0.16, diffusivity_v: 0.08}
grid:
  cells: [144, 108]
coefficients:
  seeds: >-
    exp(-((x - 40)^2 + (y - 30)^2)/40) +
    exp(-((x - 105)^2/3 + (y - 45)^2)/30) +
    exp(-((x - 60)^2 + (y - 80)^2/4)/30)
equation:
  type: system
  stages:
    # One stage, so both formulas read the values from before the step.
    - u: u + dt*(diffusivity_u*laplacian(u) - u*v^2 + feed*(1 - u))
      v: v + dt*(diffusivity_v*laplacian(v) + u*v^2 - (feed + kill)*v)
fields:
  u: {initial: 1 - 0.5*seeds}
  v: {initial: 0.5*seeds}
boundary: periodic
time: {dt: 1, steps: 5000, check_every: 1000}  # Diffusion alone is stable up to dt = dx^2/(4*diffusivity_u).
output:
  integrals:
    total_u: u
    total_v: v
  probes: [[40, 30], [72, 54]]
validate:
  reference: reference/gray-scott.yaml
  tolerance: 1e-9
