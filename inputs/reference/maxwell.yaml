# Written by halox run --write-reference.
format: 1
problem:
  "boundary.x.high": "fixed 0"
  "boundary.x.low": "fixed 0"
  "boundary.y.high": "fixed 0"
  "boundary.y.low": "fixed 0"
  "boundary.z.high": "fixed 0"
  "boundary.z.low": "fixed 0"
  "equation.order": "2"
  "equation.stages[0].hx": "hx-dt/dy*(ez[0,1,0]-ez)+dt/dz*(ey[0,0,1]-ey)"
  "equation.stages[0].hy": "hy-dt/dz*(ex[0,0,1]-ex)+dt/dx*(ez[1,0,0]-ez)"
  "equation.stages[0].hz": "hz-dt/dx*(ey[1,0,0]-ey)+dt/dy*(ex[0,1,0]-ex)"
  "equation.stages[1].ex": "(j>0&&k>0)*(ex+dt/dy*(hz-hz[0,-1,0])-dt/dz*(hy-hy[0,0,-1]))"
  "equation.stages[1].ey": "(k>0&&i>0)*(ey+dt/dz*(hx-hx[0,0,-1])-dt/dx*(hz-hz[-1,0,0]))"
  "equation.stages[1].ez": "(i>0&&j>0)*(ez+dt/dx*(hy-hy[-1,0,0])-dt/dy*(hx-hx[0,-1,0]))"
  "equation.type": "system"
  "fields.ex.initial": "0"
  "fields.ey.initial": "0"
  "fields.ez.initial": "0"
  "fields.hx.initial": "0"
  "fields.hy.initial": "0"
  "fields.hz.initial": "0"
  "grid.cells": "80 x 64 x 48"
  "grid.length": "[1, 0.8, 0.6]"
  "grid.origin": "[0, 0, 0]"
  "grid.precision": "double"
  "output.integrals.energy": "0.5*(ex^2+ey^2+ez^2+hx*(hx-dt/dy*(ez[0,1,0]-ez)+dt/dz*(ey[0,0,1]-ey))+hy*(hy-dt/dz*(ex[0,0,1]-ex)+dt/dx*(ez[1,0,0]-ez))+hz*(hz-dt/dx*(ey[1,0,0]-ey)+dt/dy*(ex[0,1,0]-ex)))"
  "output.probes": "[56, 40, 30][10, 50, 8]"
  "sources[0]": "ez at [24, 24, 20] adds dt/(dx*dy*dz)*((0.3)-t)*exp(-(pi*(5)*(t-(0.3)))^2)"
  "sources[1]": "ex at [24, 24, 20] adds dt/(dx*dy*dz)*((0.3)-t)*exp(-(pi*(5)*(t-(0.3)))^2)"
  "time.check_every": "160"
  "time.dt": "0.00625"
  "time.steps": "640"
steps: 640
fields:
  "ex":
    min: -0.418176878205592
    max: 0.35071418614713684
    mean: 0.0015958016867174672
    rms: 0.07758521250243566
    change: 8.6581489528155
    probes: [-0.028332638776689092, -0.1162166801209353]
  "ey":
    min: -0.23045368313339193
    max: 0.19177350994721343
    mean: -8.429963058650416e-20
    rms: 0.038177704152006414
    change: 3.9832084795033142
    probes: [0.011334822670757494, -0.01729713855006766]
  "ez":
    min: -0.3394194498909348
    max: 0.3451650846739989
    mean: -0.00014243272780045975
    rms: 0.07621076374001794
    change: 8.654886014470309
    probes: [0.05263140580149301, -0.06228688782753318]
  "hx":
    min: -0.3230573236442574
    max: 0.3403370132790425
    mean: -2.933241733390269e-20
    rms: 0.059117582712624246
    change: 6.26640424336015
    probes: [-0.013206845328076255, -0.0030291101001026183]
  "hy":
    min: -0.5367347061962411
    max: 0.7763865189095063
    mean: 4.989193907080273e-19
    rms: 0.08532856944415303
    change: 8.59775940268462
    probes: [0.03176397972963306, -0.08301069962610655]
  "hz":
    min: -0.2917899148946229
    max: 0.3505453907376885
    mean: -2.3419358084098e-19
    rms: 0.05603328849286426
    change: 6.3618715549430895
    probes: [0.04915141987739503, -0.011767272803514507]
integrals:
  "energy": 0.006410709882337225
history:
  - step: 160
    change:
      "ex": 8.53379712299133
      "ey": 4.11295405942041
      "ez": 8.41158673484702
      "hx": 6.349386475416987
      "hy": 8.958550519793947
      "hz": 6.303908768791973
  - step: 320
    change:
      "ex": 8.653823871147251
      "ey": 3.9680196727024653
      "ez": 8.689646684478852
      "hx": 6.072139222761127
      "hy": 8.908156436968147
      "hz": 6.197335505789546
  - step: 480
    change:
      "ex": 8.584176318739848
      "ey": 4.029219639018552
      "ez": 8.64296818263781
      "hx": 6.259901709445736
      "hy": 8.689379485044405
      "hz": 6.4054372891520135
  - step: 640
    change:
      "ex": 8.6581489528155
      "ey": 3.9832084795033142
      "ez": 8.654886014470309
      "hx": 6.26640424336015
      "hy": 8.59775940268462
      "hz": 6.3618715549430895
