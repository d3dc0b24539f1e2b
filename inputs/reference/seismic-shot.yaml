# Written by halox run --write-reference.
format: 1
problem:
  "boundary.x.high": "fixed 0"
  "boundary.x.low": "fixed 0"
  "boundary.y.high": "fixed 0"
  "boundary.y.low": "fixed 0"
  "boundary.z.high": "dirichlet 0"
  "boundary.z.low": "fixed 0"
  "coefficients.inside_x": "max(0,(150)-x,x-(nx*dx-(150)))"
  "coefficients.inside_y": "max(0,(150)-y,y-(ny*dy-(150)))"
  "coefficients.inside_z": "max(0, -z-(nz*dz-(150)))"
  "coefficients.speed": "z> -250?1500:(z> -380-0.1*x?2200:3000)"
  "coefficients.sponge": "(120)*dt*(inside_x^2+inside_y^2+inside_z^2)/(150)^2"
  "equation.order": "8"
  "equation.stages[0].p": "(2*p-(1-sponge)*previous+(speed*dt)^2*laplacian(p))/(1+sponge)"
  "equation.stages[0].previous": "p"
  "equation.type": "system"
  "fields.p.initial": "0"
  "fields.previous.initial": "0"
  "grid.cells": "125 x 51 x 75"
  "grid.length": "[1250, 510, 750]"
  "grid.origin": "[0, 0, -750]"
  "grid.precision": "double"
  "output.probes": "[100, 25, 65][90, 25, 35]"
  "sources[0]": "p at [30, 25, 72] adds (1-2*(pi*(15)*(t-(0.08)))^2)*exp(-(pi*(15)*(t-(0.08)))^2)"
  "time.check_every": "100"
  "time.dt": "0.00125"
  "time.steps": "480"
steps: 480
fields:
  "p":
    min: -0.08295519612124311
    max: 0.054869881255554746
    mean: -8.949634333433259e-05
    rms: 0.006623381857414783
    change: 0.6024830252828116
    probes: [0.036440610556546016, 0.009398980119475007]
  "previous":
    min: -0.08309622948985784
    max: 0.054297608318000505
    mean: -9.44016152200406e-05
    rms: 0.0066491391373253005
    change: 0.6041195690017224
    probes: [0.03910548231387896, 0.009770125472777126]
history:
  - step: 100
    change:
      "p": 1.8859264972799716
      "previous": 1.8791551883467
  - step: 200
    change:
      "p": 1.6678909617939042
      "previous": 1.668697420715967
  - step: 300
    change:
      "p": 1.3516467399756973
      "previous": 1.3582943043098057
  - step: 400
    change:
      "p": 0.7365910847705537
      "previous": 0.7379726190361015
