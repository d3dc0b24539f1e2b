# A hot spot spreads through a box with one boundary of each kind, while a heater warms the floor.
name: heat3d
parameters: {width: 0.15}
grid:
  cells: [192, 192, 96]
  length: [2, 2, 1]
equation:
  type: heat
  diffusivity: 1
  source: 5*(z < 0.25)*sin(pi*x/2)
fields:
  u: {initial: "exp(-((x-1)^2 + (y-0.8)^2 + (z-0.5)^2) / width^2)"}
boundary:
  x: periodic
  y: {dirichlet: 0}
  z: {low: {neumann: 0}, high: {fixed: "0.05*sin(pi*x)"}}
time:
  steps: 500
output:
  probes: [[96, 76, 48], [3, 4, 5], [191, 191, 95]]
validate:
  reference: reference/heat3d.yaml
