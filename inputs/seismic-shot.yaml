# A seismic shot at order 8: a Ricker wavelet in water over two layers of rock, under a free surface. A sponge absorbs
# what reaches the other five sides. These flags record a line of receivers, 20 m apart, in shot/traces.h5:
#   --set output.directory=shot --set "output.receivers=[$(seq -s, -f '[%g,25,72]' 35 2 105)]"
parameters: {frequency: 15, delay: 1.2/frequency, margin: 150, damping: 120}  # SI units
grid:
  cells: [125, 51, 75]
  length: [1250, 510, 750]
  origin: [0, 0, -750]
coefficients:
  speed: "z > -250 ? 1500 : (z > -380 - 0.1*x ? 2200 : 3000)"
  # How far a cell lies inside the sponge, along each axis.
  inside_x: max(0, margin - x, x - (nx*dx - margin))
  inside_y: max(0, margin - y, y - (ny*dy - margin))
  inside_z: max(0, -z - (nz*dz - margin))
  sponge: damping*dt*(inside_x^2 + inside_y^2 + inside_z^2)/margin^2
equation:
  type: system
  order: 8
  stages:
    - p: (2*p - (1 - sponge)*previous + (speed*dt)^2*laplacian(p))/(1 + sponge)
      previous: p
fields:
  p: {initial: 0}
  previous: {initial: 0}
boundary:
  x: {fixed: 0}
  y: {fixed: 0}
  z: {low: {fixed: 0}, high: {dirichlet: 0}}
sources:
  - field: p
    cell: [30, 25, 72]  # 25 m deep
    add: (1 - 2*(pi*frequency*(t - delay))^2)*exp(-(pi*frequency*(t - delay))^2)
time: {dt: 0.00125, steps: 480}  # Stable up to dt = 0.45*dx/speed.
output:
  probes: [[100, 25, 65], [90, 25, 35]]
validate:
  reference: reference/seismic-shot.yaml
  tolerance: 1e-9
