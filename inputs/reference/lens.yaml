# Written by halox run --write-reference.
format: 1
problem:
  "boundary.x.high": "neumann 0"
  "boundary.x.low": "neumann 0"
  "boundary.y.high": "neumann 0"
  "boundary.y.low": "neumann 0"
  "equation.order": "4"
  "equation.speed": "1/sqrt(max(1,2-(x^2+y^2)/(0.4)^2))"
  "equation.type": "wave"
  "fields.pressure.initial": "exp(-((x-(-0.7))/(0.1))^2)*sin((89.7597901025655)*(x-(-0.7)))"
  "fields.pressure.rate": "exp(-((x-(-0.7))/(0.1))^2)*(2*(x-(-0.7))/(0.1)^2*sin((89.7597901025655)*(x-(-0.7)))-(89.7597901025655)*cos((89.7597901025655)*(x-(-0.7))))"
  "grid.cells": "640 x 320"
  "grid.length": "[2, 1]"
  "grid.origin": "[-1, -0.5]"
  "grid.precision": "double"
  "output.probes": "[500, 160][560, 40]"
  "time.check_every": "320"
  "time.dt": "0.00125"
  "time.steps": "1280"
steps: 1280
fields:
  "pressure":
    min: -1.2786406848271787
    max: 1.2084180028817384
    mean: -8.106662387483321e-05
    rms: 0.1768335786804623
    change: 9.097959633266704
    probes: [0.4609274061816206, -0.02892950178302112]
history:
  - step: 320
    change:
      "pressure": 8.548495847294786
  - step: 640
    change:
      "pressure": 7.370958193726228
  - step: 960
    change:
      "pressure": 8.039242648760004
  - step: 1280
    change:
      "pressure": 9.097959633266704
