# Written by halox run --write-reference.
format: 1
problem:
  "boundary.x.high": "dirichlet 20"
  "boundary.x.low": "dirichlet 100"
  "boundary.y.high": "neumann 0"
  "boundary.y.low": "neumann 0"
  "equation.diffusivity": "(x-0.06)^2+(y-0.05)^2<0.035^2?(0.00012):(4e-06)"
  "equation.order": "2"
  "equation.source": "0"
  "equation.type": "heat"
  "fields.temperature.initial": "20"
  "grid.cells": "320 x 160"
  "grid.length": "[0.2, 0.1]"
  "grid.origin": "[0, 0]"
  "grid.precision": "double"
  "output.probes": "[20, 80][96, 80][160, 10]"
  "time.check_every": "10000"
  "time.end": "40"
steps: 54614
fields:
  "temperature":
    min: 20
    max: 98.88460233788184
    mean: 25.712328424966863
    rms: 29.829237613734414
    change: 0.022631935988025924
    probes: [56.136563446184454, 21.422902827886436, 20.01269538258464]
history:
  - step: 10000
    change:
      "temperature": 0.0941014921038179
  - step: 20000
    change:
      "temperature": 0.05545517867998481
  - step: 30000
    change:
      "temperature": 0.03956426809729946
  - step: 40000
    change:
      "temperature": 0.030424701729872987
  - step: 50000
    change:
      "temperature": 0.02460725613675076
