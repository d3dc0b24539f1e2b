# The files beside this one were written from it in format 2. Later releases must go on reading them as they are.
parameters: {a: 1.1^8 - 2.14}
grid: {cells: [5, 4], length: [1, 2]}
equation: {type: wave, speed: (1.2 + x)^7 + tan(y/2)}
fields:
  u: {initial: a + sin(7*x)*cos(y), rate: exp(y)}
boundary:
  x: {dirichlet: 0}
time: {steps: 4, dt: auto}
output: {directory: out, checkpoint_every: 4}
