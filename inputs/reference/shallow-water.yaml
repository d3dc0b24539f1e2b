# Written by halox run --write-reference.
format: 1
problem:
  "boundary.x.high": "fixed 0"
  "boundary.x.low": "fixed 0"
  "boundary.y.high": "fixed 0"
  "boundary.y.low": "fixed 0"
  "coefficients.depth": "20-15*exp(-((x-1700)^2+(y-1100)^2)/350^2)"
  "equation.order": "2"
  "equation.stages[0].bernoulli": "(9.81)*eta+0.25*(u^2+u[1,0]^2+v^2+v[0,1]^2)"
  "equation.stages[1].u": "(i>0)*(u-dt/dx*(bernoulli-bernoulli[-1,0]))"
  "equation.stages[1].v": "(j>0)*(v-dt/dy*(bernoulli-bernoulli[0,-1]))"
  "equation.stages[2].flux_x": "0.5*u*(depth+eta+depth[-1,0]+eta[-1,0])"
  "equation.stages[2].flux_y": "0.5*v*(depth+eta+depth[0,-1]+eta[0,-1])"
  "equation.stages[3].eta": "eta-dt/dx*(flux_x[1,0]-flux_x)-dt/dy*(flux_y[0,1]-flux_y)"
  "equation.type": "system"
  "fields.bernoulli.initial": "0"
  "fields.eta.initial": "exp(-((x-700)^2+(y-800)^2)/100^2)"
  "fields.flux_x.initial": "0"
  "fields.flux_y.initial": "0"
  "fields.u.initial": "0"
  "fields.v.initial": "0"
  "grid.cells": "240 x 160"
  "grid.length": "[3000, 2000]"
  "grid.origin": "[0, 0]"
  "grid.precision": "double"
  "output.integrals.energy": "0.5*(1000)*((9.81)*eta^2+u*flux_x+v*flux_y)"
  "output.integrals.mass": "(1000)*eta"
  "output.probes": "[56, 64][165, 96]"
  "time.check_every": "200"
  "time.dt": "0.125"
  "time.steps": "1000"
steps: 1000
fields:
  "eta":
    min: -0.17383862953393894
    max: 0.17197236872047625
    mean: 0.005235987755982988
    rms: 0.03596131580827502
    change: 0.16943451531270484
    probes: [-0.047849701285027677, 0.15964234355272483]
  "u":
    min: -0.12515388059762073
    max: 0.11371748702856685
    mean: 0.003723038042160329
    rms: 0.018875517432724365
    change: 0.08660703937487715
    probes: [-0.0047692959024540635, 0.10763484601251316]
  "v":
    min: -0.10037879294208137
    max: 0.09872781366399827
    mean: 0.00018174238884869395
    rms: 0.018570332124374842
    change: 0.0874603230284236
    probes: [-0.024408311666682756, 0.024082830138651656]
  "bernoulli":
    min: -1.6985259922182965
    max: 1.7040869489131634
    mean: 0.0517157059566102
    rms: 0.35317756077396684
    change: 1.66469540810743
    probes: [-0.47142457261125364, 1.6010553487095545]
  "flux_x":
    min: -1.1990650617769048
    max: 1.931637946548129
    mean: 0.07749195552470946
    rms: 0.3509549427798329
    change: 1.611940492388751
    probes: [-0.0951475908351313, 1.6653312420603685]
  "flux_y":
    min: -2.022018224097883
    max: 1.988968182971579
    mean: 0.003034804792799215
    rms: 0.3536178898503955
    change: 1.6641547760670328
    probes: [-0.4869575020773596, 0.37579083272569447]
integrals:
  "mass": 31415926.53589793
  "energy": 77182256.34761342
history:
  - step: 200
    change:
      "eta": 0.17421615693973225
      "u": 0.08658337041374602
      "v": 0.08631333644127838
      "bernoulli": 1.715530000942975
      "flux_x": 1.7330722502928073
      "flux_y": 1.7348280651716426
  - step: 400
    change:
      "eta": 0.17048391615554995
      "u": 0.09385914417738868
      "v": 0.08282327659175834
      "bernoulli": 1.6730273498225512
      "flux_x": 1.7783025390141025
      "flux_y": 1.6461198962729833
  - step: 600
    change:
      "eta": 0.16719673155265616
      "u": 0.10036099499928831
      "v": 0.08714443860236518
      "bernoulli": 1.641930559528852
      "flux_x": 1.6596393019756075
      "flux_y": 1.7093107302248638
  - step: 800
    change:
      "eta": 0.16886449339061294
      "u": 0.09765744691377486
      "v": 0.08785281172675691
      "bernoulli": 1.6569492112243769
      "flux_x": 1.6058047112968088
      "flux_y": 1.6856524957551402
  - step: 1000
    change:
      "eta": 0.16943451531270484
      "u": 0.08660703937487715
      "v": 0.0874603230284236
      "bernoulli": 1.66469540810743
      "flux_x": 1.611940492388751
      "flux_y": 1.6641547760670328
