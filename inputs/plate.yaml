# Two materials: a copper disc in a steel plate that is hot on the left, cold on the right, and insulated elsewhere.
# The diffusivity jumps by a factor of 30, which the flux form handles without losing heat.
parameters: {steel: 4e-6, copper: 1.2e-4}  # m^2/s
grid:
  cells: [320, 160]
  length: [0.2, 0.1]
equation:
  type: heat
  diffusivity: "(x - 0.06)^2 + (y - 0.05)^2 < 0.035^2 ? copper : steel"
fields:
  temperature: {initial: 20}
boundary:
  x: {low: {dirichlet: 100}, high: {dirichlet: 20}}
  y: {neumann: 0}
time: {end: 40, check_every: 10000}
output:
  probes: [[20, 80], [96, 80], [160, 10]]
validate:
  reference: reference/plate.yaml
  tolerance: 1e-10
