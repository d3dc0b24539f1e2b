# Written by halox run --write-reference.
format: 1
problem:
  "boundary.x.high": "periodic"
  "boundary.x.low": "periodic"
  "boundary.y.high": "periodic"
  "boundary.y.low": "periodic"
  "coefficients.seeds": "exp(-((x-40)^2+(y-30)^2)/40)+exp(-((x-105)^2/3+(y-45)^2)/30)+exp(-((x-60)^2+(y-80)^2/4)/30)"
  "equation.order": "2"
  "equation.stages[0].u": "u+dt*((0.16)*laplacian(u)-u*v^2+(0.042)*(1-u))"
  "equation.stages[0].v": "v+dt*((0.08)*laplacian(v)+u*v^2-((0.042)+(0.062))*v)"
  "equation.type": "system"
  "fields.u.initial": "1-0.5*seeds"
  "fields.v.initial": "0.5*seeds"
  "grid.cells": "144 x 108"
  "grid.origin": "[0, 0]"
  "grid.precision": "double"
  "output.integrals.total_u": "u"
  "output.integrals.total_v": "v"
  "output.probes": "[40, 30][72, 54]"
  "time.check_every": "1000"
  "time.dt": "1"
  "time.steps": "5000"
steps: 5000
fields:
  "u":
    min: 0.2811313829446236
    max: 0.9327850581721847
    mean: 0.5819469718500137
    rms: 0.607508232051213
    change: 0.017715174535893826
    probes: [0.32007474164866007, 0.45351115334057496]
  "v":
    min: 0.0020528025302781073
    max: 0.39963196024557296
    mean: 0.16887977772578
    rms: 0.2066492001166201
    change: 0.012160435528605499
    probes: [0.33568169467177844, 0.24936729744822494]
integrals:
  "total_u": 9050.439306211412
  "total_v": 2626.418303191331
history:
  - step: 1000
    change:
      "u": 0.04680094355530248
      "v": 0.028754374010701005
  - step: 2000
    change:
      "u": 0.0656093607436192
      "v": 0.04217810907846568
  - step: 3000
    change:
      "u": 0.049626787141574355
      "v": 0.03175341386873171
  - step: 4000
    change:
      "u": 0.04627136876604091
      "v": 0.029794663413293756
  - step: 5000
    change:
      "u": 0.017715174535893826
      "v": 0.012160435528605499
