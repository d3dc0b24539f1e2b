# Written by halox run --write-reference.
format: 1
problem:
  "boundary.x.high": "dirichlet 0"
  "boundary.x.low": "dirichlet 0"
  "boundary.y.high": "periodic"
  "boundary.y.low": "periodic"
  "equation.order": "2"
  "equation.speed": "1+x"
  "equation.type": "wave"
  "fields.u.initial": "noise(1)"
  "fields.u.rate": "y"
  "grid.cells": "5 x 4"
  "grid.length": "[1, 2]"
  "grid.origin": "[0, 0]"
  "grid.precision": "double"
  "output.probes": "[1, 1]"
  "time.check_every": "2"
  "time.steps": "4"
steps: 4
fields:
  "u":
    min: -0.41085333710751754
    max: 0.8059645823645329
    mean: 0.17574286959402233
    rms: 0.34536565350526544
    change: 1.191916164505952
    probes: [0.3147730945467949]
history:
  - step: 2
    change:
      "u": 1.5664971016875002
  - step: 4
    change:
      "u": 1.191916164505952
