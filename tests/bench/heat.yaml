# The headline benchmark: 7-point heat between fixed boundaries. The other cases change it with --set.
grid: {cells: [512, 512, 512]}
equation: {type: heat}
fields:
  u: {initial: 1 + sin(0.1*i)}
boundary: {fixed: 0}
time: {steps: 100}
