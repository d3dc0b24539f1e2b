# Written by halox run --write-reference.
format: 1
problem:
  "boundary.x.high": "periodic"
  "boundary.x.low": "periodic"
  "boundary.y.high": "neumann x/3"
  "boundary.y.low": "neumann x/3"
  "boundary.z.high": "periodic"
  "boundary.z.low": "periodic"
  "equation.diffusivity": "(0.3)*0.1*x*3/7+0.1+y/10*z+0.2+(i/10>=0.3?x^2/3:0)"
  "equation.order": "2"
  "equation.source": "0"
  "equation.type": "heat"
  "fields.u.initial": "noise(2)"
  "grid.cells": "7 x 5 x 3"
  "grid.length": "[0.7, 1.1, 0.3]"
  "grid.origin": "[0, 0, 0]"
  "grid.precision": "double"
  "time.check_every": "2"
  "time.steps": "4"
steps: 4
fields:
  "u":
    min: 0.2829858318345701
    max: 0.6086329095941523
    mean: 0.4740004131838279
    rms: 0.4802032326303598
    change: 0.16444227082278592
history:
  - step: 2
    change:
      "u": 0.5835669058489314
  - step: 4
    change:
      "u": 0.16444227082278592
