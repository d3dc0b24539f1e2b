# Not halox's output: the norms in the single-precision GPU log posted at
# https://github.com/NVIDIA/multi-gpu-programming-models/issues/3. Its iteration n is step n + 1 here.
history:
  - {step: 1, change: {u: 21.164557}}
  - {step: 101, change: {u: 0.593927}}
  - {step: 201, change: {u: 0.354291}}
  - {step: 301, change: {u: 0.261674}}
  - {step: 401, change: {u: 0.211003}}
  - {step: 501, change: {u: 0.178542}}
  - {step: 601, change: {u: 0.155754}}
  - {step: 701, change: {u: 0.138766}}
  - {step: 801, change: {u: 0.125551}}
  - {step: 901, change: {u: 0.114949}}
