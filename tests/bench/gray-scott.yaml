# Gray-Scott, as tests/bench/devito_peer.py has it.
grid: {cells: [4096, 4096]}
equation:
  type: system
  stages:
    - u: u + 0.16*laplacian(u) - u*v^2 + 0.035*(1 - u)
      v: v + 0.08*laplacian(v) + u*v^2 - 0.095*v
fields:
  u: {initial: 0.9}
  v: {initial: 0.1}
boundary: {fixed: 0}
time: {steps: 200}
