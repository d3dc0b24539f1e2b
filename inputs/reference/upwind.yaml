# Written by halox run --write-reference.
format: 1
problem:
  "boundary.x.high": "periodic"
  "boundary.x.low": "periodic"
  "boundary.y.high": "periodic"
  "boundary.y.low": "periodic"
  "equation.points[-1 0]": "0.5"
  "equation.points[0 -1]": "0.25"
  "equation.points[0 0]": "0.25"
  "equation.source": "0"
  "equation.type": "custom"
  "fields.dye.initial": "(abs(x-0.3)<0.1)*(abs(y-0.3)<0.1)"
  "grid.cells": "512 x 512"
  "grid.length": "[1, 1]"
  "grid.origin": "[0, 0]"
  "grid.precision": "double"
  "output.probes": "[141, 403][90, 352]"
  "time.check_every": "250"
  "time.steps": "1000"
steps: 1000
fields:
  "dye":
    min: 1.941018015814205e-111
    max: 0.9987402229544612
    mean: 0.040470123291015625
    rms: 0.16918410145567717
    change: 1.0642135229272065
    probes: [0.9987348016082123, 0.16712822334116648]
history:
  - step: 250
    change:
      "dye": 1.5232469497991878
  - step: 500
    change:
      "dye": 1.2743622429457675
  - step: 750
    change:
      "dye": 1.147184328640956
  - step: 1000
    change:
      "dye": 1.0642135229272065
