# More than 2^31 cells, in 18 GB: one Fourier mode, which each step scales by a known factor. Every cell is checked,
# so an index that wrapped at 32 bits would show.
parameters:
  n: 1300
  kx: 2*pi*101/n
  ky: 2*pi*67/n
  kz: 2*pi*43/n
  dt: 0.125
  factor: 1 - 2*dt*(3 - cos(kx) - cos(ky) - cos(kz))
grid: {cells: [1300, 1300, 1300], precision: single}
equation: {type: heat}
fields:
  u: {initial: sin(kx*x + ky*y + kz*z)}
time: {steps: 16, dt: dt}
output: {probes: [[1299, 1299, 1299]]}
validate:
  exact: {u: factor^(t/dt) * sin(kx*x + ky*y + kz*z)}
