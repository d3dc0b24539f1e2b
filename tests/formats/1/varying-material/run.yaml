# The files beside this one were written from it by the first release. Its dt follows from the material to the last bit,
# so the formula's arithmetic must stay as it is written.
grid: {cells: [7, 5, 3], length: [0.7, 1.1, 0.3]}
parameters: {k0: 0.3}
equation: {type: heat, diffusivity: "k0*0.1*x*3/7 + 0.1 + y/10*z + 0.2 + (i/10 >= 0.3 ? x^2/3 : 0)"}
fields:
  u: {initial: noise(2)}
boundary:
  y: {neumann: x/3}
time: {steps: 4, dt: auto, check_every: 2}
output: {directory: out, checkpoint_every: 4}
validate: {serial: true}
