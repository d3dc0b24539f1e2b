# Maxwell's equations by FDTD on a Yee grid, with c = epsilon = mu = 1. A tilted dipole sends a pulse into a perfectly
# conducting box, which then rings at the frequencies sqrt((l/Lx)^2 + (m/Ly)^2 + (n/Lz)^2)/2.
# Each E lies on the cell's low edge along its own axis, and each H on the low face across it, half a step earlier.
parameters: {frequency: 5, delay: 1.5/frequency}
grid:
  cells: [80, 64, 48]
  length: [1, 0.8, 0.6]
equation:
  type: system
  stages:
    - hx: hx - dt/dy*(ez[0,1,0] - ez) + dt/dz*(ey[0,0,1] - ey)
      hy: hy - dt/dz*(ex[0,0,1] - ex) + dt/dx*(ez[1,0,0] - ez)
      hz: hz - dt/dx*(ey[1,0,0] - ey) + dt/dy*(ex[0,1,0] - ex)
    # An E that lies in one of the three low walls stays 0.
    - ex: (j > 0 && k > 0)*(ex + dt/dy*(hz - hz[0,-1,0]) - dt/dz*(hy - hy[0,0,-1]))
      ey: (k > 0 && i > 0)*(ey + dt/dz*(hx - hx[0,0,-1]) - dt/dx*(hz - hz[-1,0,0]))
      ez: (i > 0 && j > 0)*(ez + dt/dx*(hy - hy[-1,0,0]) - dt/dy*(hx - hx[0,-1,0]))
fields:
  ex: {initial: 0}
  ey: {initial: 0}
  ez: {initial: 0}
  hx: {initial: 0}
  hy: {initial: 0}
  hz: {initial: 0}
boundary: {fixed: 0}  # The three high walls run through the first ghosts.
sources:
  # The current has no mean, so it leaves no charge behind.
  - field: ez
    cell: &dipole [24, 24, 20]
    add: &current dt/(dx*dy*dz)*(delay - t)*exp(-(pi*frequency*(t - delay))^2)
  - field: ex
    cell: *dipole
    add: *current
time: {dt: 0.00625, steps: 640, check_every: 160}  # Stable up to dt = dx/sqrt(3).
output:
  integrals:
    # With H half a step earlier times H half a step later, this is constant to rounding once the pulse is over.
    energy: >-
      0.5*(ex^2 + ey^2 + ez^2 +
      hx*(hx - dt/dy*(ez[0,1,0] - ez) + dt/dz*(ey[0,0,1] - ey)) +
      hy*(hy - dt/dz*(ex[0,0,1] - ex) + dt/dx*(ez[1,0,0] - ez)) +
      hz*(hz - dt/dx*(ey[1,0,0] - ey) + dt/dy*(ex[0,1,0] - ex)))
  probes: [[56, 40, 30], [10, 50, 8]]
validate:
  reference: reference/maxwell.yaml
  tolerance: 1e-9
