# A 27-point smoothing box on six fields: the halo has edges and corners, and all fields share each message.
parameters: {centre: 8/64, face: 4/64, edge: 2/64, corner: 1/64}
grid:
  cells: [96, 96, 96]
equation:
  type: custom
  points:
    - {offset: [-1, -1, -1], weight: corner}
    - {offset: [ 0, -1, -1], weight: edge}
    - {offset: [ 1, -1, -1], weight: corner}
    - {offset: [-1,  0, -1], weight: edge}
    - {offset: [ 0,  0, -1], weight: face}
    - {offset: [ 1,  0, -1], weight: edge}
    - {offset: [-1,  1, -1], weight: corner}
    - {offset: [ 0,  1, -1], weight: edge}
    - {offset: [ 1,  1, -1], weight: corner}
    - {offset: [-1, -1,  0], weight: edge}
    - {offset: [ 0, -1,  0], weight: face}
    - {offset: [ 1, -1,  0], weight: edge}
    - {offset: [-1,  0,  0], weight: face}
    - {offset: [ 0,  0,  0], weight: centre}
    - {offset: [ 1,  0,  0], weight: face}
    - {offset: [-1,  1,  0], weight: edge}
    - {offset: [ 0,  1,  0], weight: face}
    - {offset: [ 1,  1,  0], weight: edge}
    - {offset: [-1, -1,  1], weight: corner}
    - {offset: [ 0, -1,  1], weight: edge}
    - {offset: [ 1, -1,  1], weight: corner}
    - {offset: [-1,  0,  1], weight: edge}
    - {offset: [ 0,  0,  1], weight: face}
    - {offset: [ 1,  0,  1], weight: edge}
    - {offset: [-1,  1,  1], weight: corner}
    - {offset: [ 0,  1,  1], weight: edge}
    - {offset: [ 1,  1,  1], weight: corner}
fields:
  a: {initial: noise(1)}
  b: {initial: noise(2)}
  c: {initial: noise(3)}
  d: {initial: noise(4)}
  e: {initial: noise(5)}
  f: {initial: noise(6)}
boundary:
  z: {neumann: 0}
time: {steps: 50, check_every: 25}
output:
  probes: [[0, 0, 0], [48, 48, 48]]
validate:
  reference: reference/box27.yaml
