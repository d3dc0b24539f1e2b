# A weak-scaling benchmark: every rank has 512^3 cells, or 2.2 GB, however many ranks there are.
# The wave decays by a known factor each step, so it validates on any grid whose y and z are multiples of 32. It does
# not vary along x, which keeps set-up and validation to one evaluation a row.
parameters: {kappa_dt: 0.15, k0: 2*pi/32}
grid:
  cells_per_rank: [512, 512, 512]
equation: {type: heat}
fields:
  u: {initial: 2 + sin(k0*y)*sin(k0*z)}
boundary: periodic
time: {steps: 400, dt: kappa_dt, check_every: 400}
validate:
  exact: {u: 2 + (1 - 8*kappa_dt*sin(k0/2)^2)^(t/kappa_dt) * sin(k0*y)*sin(k0*z)}
