# Written by halox run --write-reference.
format: 1
problem:
  "boundary.x.high": "periodic"
  "boundary.x.low": "periodic"
  "boundary.y.high": "dirichlet 0"
  "boundary.y.low": "dirichlet 0"
  "boundary.z.high": "fixed 0.05*sin(pi*x)"
  "boundary.z.low": "neumann 0"
  "equation.diffusivity": "1"
  "equation.order": "2"
  "equation.source": "5*(z<0.25)*sin(pi*x/2)"
  "equation.type": "heat"
  "fields.u.initial": "exp(-((x-1)^2+(y-0.8)^2+(z-0.5)^2)/(0.15)^2)"
  "grid.cells": "192 x 192 x 96"
  "grid.length": "[2, 2, 1]"
  "grid.origin": "[0, 0, 0]"
  "grid.precision": "double"
  "output.probes": "[96, 76, 48][3, 4, 5][191, 191, 95]"
  "time.check_every": "100"
  "time.steps": "500"
steps: 500
fields:
  "u":
    min: -0.04650942984629652
    max: 0.261157746835042
    mean: 0.010725345750194726
    rms: 0.026003258467472572
    change: 0.06382725529798615
    probes: [0.26109595651243317, 0.001955095866352903, -0.00029604964529890264]
history:
  - step: 100
    change:
      "u": 0.15277542906934347
  - step: 200
    change:
      "u": 0.11116214698787287
  - step: 300
    change:
      "u": 0.08791034162720278
  - step: 400
    change:
      "u": 0.07344787684243938
  - step: 500
    change:
      "u": 0.06382725529798615
