# The validated run of accept.sbatch. On any number of ranks, one Fourier mode decays at a rate that is known exactly.
name: accept
grid: {cells_per_rank: [256, 256, 256]}
equation: {type: heat}
fields:
  u: {initial: sin(2*pi*x/nx + 1)*sin(2*pi*y/ny + 2)*sin(2*pi*z/nz + 3)}
boundary: periodic
time: {dt: 0.125, steps: 500}
validate:
  exact:
    u: >-
      sin(2*pi*x/nx + 1)*sin(2*pi*y/ny + 2)*sin(2*pi*z/nz + 3)
      * (1 - (sin(pi/nx)^2 + sin(pi/ny)^2 + sin(pi/nz)^2)/2)^(8*t)
  tolerance: 1e-11
