# Written by halox run --write-reference.
format: 1
problem:
  "boundary.x.high": "periodic"
  "boundary.x.low": "periodic"
  "boundary.y.high": "periodic"
  "boundary.y.low": "periodic"
  "boundary.z.high": "neumann 0"
  "boundary.z.low": "neumann 0"
  "equation.points[-1 -1 -1]": "0.015625"
  "equation.points[-1 -1 0]": "0.03125"
  "equation.points[-1 -1 1]": "0.015625"
  "equation.points[-1 0 -1]": "0.03125"
  "equation.points[-1 0 0]": "0.0625"
  "equation.points[-1 0 1]": "0.03125"
  "equation.points[-1 1 -1]": "0.015625"
  "equation.points[-1 1 0]": "0.03125"
  "equation.points[-1 1 1]": "0.015625"
  "equation.points[0 -1 -1]": "0.03125"
  "equation.points[0 -1 0]": "0.0625"
  "equation.points[0 -1 1]": "0.03125"
  "equation.points[0 0 -1]": "0.0625"
  "equation.points[0 0 0]": "0.125"
  "equation.points[0 0 1]": "0.0625"
  "equation.points[0 1 -1]": "0.03125"
  "equation.points[0 1 0]": "0.0625"
  "equation.points[0 1 1]": "0.03125"
  "equation.points[1 -1 -1]": "0.015625"
  "equation.points[1 -1 0]": "0.03125"
  "equation.points[1 -1 1]": "0.015625"
  "equation.points[1 0 -1]": "0.03125"
  "equation.points[1 0 0]": "0.0625"
  "equation.points[1 0 1]": "0.03125"
  "equation.points[1 1 -1]": "0.015625"
  "equation.points[1 1 0]": "0.03125"
  "equation.points[1 1 1]": "0.015625"
  "equation.source": "0"
  "equation.type": "custom"
  "fields.a.initial": "noise(1)"
  "fields.b.initial": "noise(2)"
  "fields.c.initial": "noise(3)"
  "fields.d.initial": "noise(4)"
  "fields.e.initial": "noise(5)"
  "fields.f.initial": "noise(6)"
  "grid.cells": "96 x 96 x 96"
  "grid.origin": "[0, 0, 0]"
  "grid.precision": "double"
  "output.probes": "[0, 0, 0][48, 48, 48]"
  "time.check_every": "25"
  "time.steps": "50"
steps: 50
fields:
  "a":
    min: 0.4848021298676367
    max: 0.5231036687459396
    mean: 0.499962411960126
    rms: 0.49997808807483646
    change: 0.07243437557917907
    probes: [0.49878837198777, 0.5059708481550973]
  "b":
    min: 0.4834051614213268
    max: 0.5148149952588793
    mean: 0.4998707952574578
    rms: 0.4998891191205045
    change: 0.07359082953714169
    probes: [0.4952936304093296, 0.5036615816853828]
  "c":
    min: 0.48692097183736044
    max: 0.5170368029715633
    mean: 0.5003486591476176
    rms: 0.5003629263419265
    change: 0.07338403025155991
    probes: [0.5047107728060184, 0.49738897235336005]
  "d":
    min: 0.48302310984563224
    max: 0.5137125620051942
    mean: 0.4993271812848584
    rms: 0.499343276118982
    change: 0.07246876491791882
    probes: [0.5042095951214413, 0.49554940173621653]
  "e":
    min: 0.48040165456357975
    max: 0.52059849145475
    mean: 0.4997677182106563
    rms: 0.4997852643638104
    change: 0.07348046258470912
    probes: [0.5040698260290795, 0.4976224902395083]
  "f":
    min: 0.47992390300413784
    max: 0.5163658072016355
    mean: 0.4999604015247443
    rms: 0.49997524275198585
    change: 0.07286741235775496
    probes: [0.49925372159256776, 0.49481509805125307]
history:
  - step: 25
    change:
      "a": 0.2440117302553696
      "b": 0.24680132846806116
      "c": 0.24826033850372672
      "d": 0.2448310275489468
      "e": 0.24650441584427166
      "f": 0.2478761728718244
  - step: 50
    change:
      "a": 0.07243437557917907
      "b": 0.07359082953714169
      "c": 0.07338403025155991
      "d": 0.07246876491791882
      "e": 0.07348046258470912
      "f": 0.07286741235775496
