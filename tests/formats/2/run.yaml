# The files beside this one were left by a run of it that was killed. Later releases must go on reading them as they are.
grid: {cells: [5, 4]}
equation: {type: heat, source: x}
fields:
  u: {initial: noise(1)}
time: {steps: 150, check_every: 1}
output: {directory: out, checkpoint_every: 20}
validate: {serial: true}
