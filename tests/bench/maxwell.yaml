# Maxwell's equations by FDTD, as tests/bench/devito_peer.py has them.
grid: {cells: [256, 256, 256]}
equation:
  type: system
  stages:
    - hx: hx - 0.5*((ez[0,1,0] - ez) - (ey[0,0,1] - ey))
      hy: hy - 0.5*((ex[0,0,1] - ex) - (ez[1,0,0] - ez))
      hz: hz - 0.5*((ey[1,0,0] - ey) - (ex[0,1,0] - ex))
    - ex: ex + 0.5*((hz - hz[0,-1,0]) - (hy - hy[0,0,-1]))
      ey: ey + 0.5*((hx - hx[0,0,-1]) - (hz - hz[-1,0,0]))
      ez: ez + 0.5*((hy - hy[-1,0,0]) - (hx - hx[0,-1,0]))
fields: {ex: &one {initial: 1}, ey: *one, ez: *one, hx: *one, hy: *one, hz: *one}
boundary: {fixed: 0}
time: {steps: 100}
