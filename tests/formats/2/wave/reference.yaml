# Written by halox run --write-reference.
format: 1
problem:
  "boundary.x.high": "dirichlet 0"
  "boundary.x.low": "dirichlet 0"
  "boundary.y.high": "periodic"
  "boundary.y.low": "periodic"
  "equation.order": "2"
  "equation.speed": "(1.2+x)^7+tan(y/2)"
  "equation.type": "wave"
  "fields.u.initial": "(0.003588810000001441)+sin(7*x)*cos(y)"
  "fields.u.rate": "exp(y)"
  "grid.cells": "5 x 4"
  "grid.length": "[1, 2]"
  "grid.origin": "[0, 0]"
  "grid.precision": "double"
  "time.check_every": "100"
  "time.steps": "4"
steps: 4
fields:
  "u":
    min: -0.18759597264144395
    max: 0.7682045419070257
    mean: 0.18923166024611932
    rms: 0.3289411625689624
    change: 0.687664610719044
