# The files beside this one were written from it in format 1. Later releases must go on reading them as they are.
grid: {cells: [5, 4], length: [1, 2]}
equation: {type: wave, speed: 1 + x}
fields:
  u: {initial: noise(1), rate: y}
boundary:
  x: {dirichlet: 0}
time: {steps: 4, check_every: 2}
output: {directory: out, checkpoint_every: 4, probes: [[1, 1]]}
validate: {serial: true}
