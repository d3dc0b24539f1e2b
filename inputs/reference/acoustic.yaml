# Written by halox run --write-reference.
format: 1
problem:
  "boundary.x.high": "neumann 0"
  "boundary.x.low": "neumann 0"
  "boundary.y.high": "neumann 0"
  "boundary.y.low": "neumann 0"
  "boundary.z.high": "neumann 0"
  "boundary.z.low": "dirichlet 0"
  "equation.order": "8"
  "equation.speed": "z<400?1800:(z<700+0.1*x?2600:3800)"
  "equation.type": "wave"
  "fields.pressure.initial": "exp(-((x-800)^2+(y-800)^2+(z-200)^2)/40^2)"
  "fields.pressure.rate": "0"
  "grid.cells": "160 x 160 x 120"
  "grid.length": "[1600, 1600, 1200]"
  "grid.origin": "[0, 0, 0]"
  "grid.precision": "single"
  "output.probes": "[80, 80, 85][140, 80, 20]"
  "time.check_every": "100"
  "time.end": "0.35"
steps: 327
fields:
  "pressure":
    min: -0.031068934127688408
    max: 0.020889941602945328
    mean: 8.053070878265895e-05
    rms: 0.005210598913040223
    change: 0.7555520581908235
    probes: [-3.160298729198985e-05, -0.01346865575760603]
history:
  - step: 100
    change:
      "pressure": 0.6719665469287575
  - step: 200
    change:
      "pressure": 0.720878178580522
  - step: 300
    change:
      "pressure": 0.7438745715782532
