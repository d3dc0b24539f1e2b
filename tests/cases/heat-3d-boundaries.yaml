# Every kind of boundary, unequal spacing, prime sizes.
# Expected values, in double: python3 -m tests.oracle tests/cases/heat-3d-boundaries.yaml
grid:
  cells: [23, 19, 17]
  length: [1, 2, 3]
equation: {type: heat, diffusivity: 2, source: sin(x*z)}
fields:
  u: {initial: sin(1.7*i + 0.3*j^2 + 0.9*i*k) + 0.02*k}
boundary:
  x:
    low: {dirichlet: 1 + y}
    high: {neumann: 0.5*z}
  y: periodic
  z:
    low: {fixed: sin(x + 2*y)}
    high: {dirichlet: x*y}
time: {steps: 25}
output:
  probes:
  - [0, 0, 0]
  - [22, 18, 16]
  - [11, 9, 8]
  - [5, 9, 12]
validate:
  tolerance: 1.0e-10
  reference:
    steps: 25
    fields:
      u:
        min: -0.2967729703065065
        max: 2.5765207198835727
        mean: 0.43830381558284937
        rms: 0.65997977936835
        change: 0.7682170730264166
        probes: [1.0644826179219147, 1.032362307030781, 0.1721995173196962, 0.43399374543702957]
