# The Jacobi benchmark of NVIDIA/multi-gpu-programming-models, checked against a log that others posted.
# Its 7168 x 7168 mesh includes the boundary, which leaves 7166 rows. In 901 steps nothing that shows in the norm
# gets far from the side boundaries, so 254 columns give the same numbers; --set grid.cells=[7166,7166] runs it all.
grid:
  cells: [254, 7166]
equation: {type: poisson, omega: 1}
fields:
  u: {initial: 0}
boundary:
  x: {fixed: "sin(2*pi*(j + 1)/(ny + 1))"}
  y: periodic
time: {steps: 901, check_every: 1}
validate:
  reference: reference/jacobi.yaml
  tolerance: 1e-4
