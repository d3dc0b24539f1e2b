# A train of plane waves meets a Luneburg lens, in which the speed falls towards the centre by just so much that
# all of them focus on one point of the far rim. docs/plots.md turns it into the README's animation.
parameters: {radius: 0.4, wavelength: 0.07, start: -0.7, width: 0.1, wavenumber: 2*pi/wavelength}
grid:
  cells: [640, 320]
  length: [2, 1]
  origin: [-1, -0.5]
equation:
  type: wave
  order: 4
  speed: "1 / sqrt(max(1, 2 - (x^2 + y^2) / radius^2))"
fields:
  pressure:
    initial: "exp(-((x-start)/width)^2) * sin(wavenumber*(x-start))"
    # Minus the derivative along x, so that the train moves to the right.
    rate: "exp(-((x-start)/width)^2) * (2*(x-start)/width^2*sin(wavenumber*(x-start)) - wavenumber*cos(wavenumber*(x-start)))"
boundary: {neumann: 0}
time: {dt: 0.00125, steps: 1280, check_every: 320}
output:
  probes: [[500, 160], [560, 40]]
validate:
  reference: reference/lens.yaml
  tolerance: 1e-9
