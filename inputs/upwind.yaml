# A square drifts up and to the right under first-order upwind advection.
# The stencil looks only left and down, so each rank receives on two sides and sends on the other two.
parameters: {courant_x: 0.5, courant_y: 0.25}
grid:
  cells: [512, 512]
  length: [1, 1]
equation:
  type: custom
  points:
    - {offset: [0, 0], weight: 1 - courant_x - courant_y}
    - {offset: [-1, 0], weight: courant_x}
    - {offset: [0, -1], weight: courant_y}
fields:
  dye: {initial: (abs(x - 0.3) < 0.1) * (abs(y - 0.3) < 0.1)}
time: {steps: 1000, check_every: 250}
output:
  probes: [[141, 403], [90, 352]]
validate:
  reference: reference/upwind.yaml
