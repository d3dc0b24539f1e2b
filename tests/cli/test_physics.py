"""The coupled systems in inputs/ obey the laws that they model."""

import json
import math

from harness import HAS_HDF5, ROOT, HaloxTest, main, sets


class Physics(HaloxTest):
    def run_input(self, name, *assignments):
        flags = sets("validate=null", *assignments)
        return self.run_halox(*flags, file=ROOT / f"inputs/{name}.yaml").report

    def record(self, name, field, receivers, *assignments):
        """Returns the times, and a field's trace at each receiver."""
        if not HAS_HDF5:
            self.leave_out("it needs HDF5")
        numpy, h5py = self.module("numpy"), self.module("h5py")
        output = {"directory": f"record {len(list(self.folder.iterdir()))}", "receivers": receivers}
        report = self.run_input(name, f"output={json.dumps(output)}", *assignments)
        with h5py.File(self.folder / output["directory"] / "traces.h5") as file:
            return numpy.linspace(0, report["time"], report["steps"] + 1), file[field][:].T

    @staticmethod
    def integrals(report, name):
        return [check["integrals"][name] for check in report["history"]]

    def test_a_reaction_without_feed_or_kill_only_turns_u_into_v(self):
        closed = ["parameters.feed=0", "parameters.kill=0", "time.check_every=20"]
        start = self.run_input("gray-scott", *closed, "time.steps=0")["integrals"]
        report = self.run_input("gray-scott", *closed, "time.steps=200")
        all_u, all_v = (self.integrals(report, name) for name in ("total_u", "total_v"))
        self.assertEqual(len(all_u), 10)
        for u, v in zip(all_u, all_v):
            self.assertAlmostEqual((u + v) / (start["total_u"] + start["total_v"]), 1, delta=1e-14)
        self.assertLess(all_u[-1], 0.5 * start["total_u"])

    def test_a_uniform_mixture_settles_where_reaction_feed_and_kill_balance(self):
        feed, kill = 0.042, 0.055
        uniform = ["fields.u.initial=0.4", "fields.v.initial=0.3", "grid.cells=[4,4]", "output=null"]
        fields = self.run_input("gray-scott", *uniform, f"parameters.kill={kill}")["fields"]
        u = (1 - math.sqrt(1 - 4 * (feed + kill) ** 2 / feed)) / 2
        self.assertAlmostEqual(fields["u"]["mean"], u, delta=1e-12)
        self.assertAlmostEqual(fields["v"]["mean"], (feed + kill) / u, delta=1e-12)

    def test_shallow_water_keeps_its_mass_and_energy_while_it_moves(self):
        # By the end the wave has met all four walls.
        report = self.run_input("shallow-water", "time.steps=2000", "time.check_every=50")
        hump = 1000 * math.pi * 100**2
        self.assertEqual(len(report["history"]), 40)
        for check in report["history"]:
            self.assertAlmostEqual(check["integrals"]["mass"] / hump, 1, delta=1e-14)
            self.assertAlmostEqual(check["integrals"]["energy"] / (9.81 * hump / 4), 1, delta=0.01)
            self.assertGreater(check["change"]["eta"], 0.1)
        self.assertLess(report["fields"]["eta"]["max"], 0.25)

    def test_the_cavity_keeps_the_energy_of_the_pulse(self):
        energies = self.integrals(self.run_input("maxwell"), "energy")
        self.assertEqual(len(energies), 4)
        self.assertGreater(energies[0], 0)
        for energy in energies:
            self.assertAlmostEqual(energy / energies[0], 1, delta=1e-13)

    def lowest_resonance(self, fineness):
        """The peak of the spectrum of ez, below the next mode that has an ez, at 1.15."""
        numpy = self.module("numpy")
        pulse = {"field": "ez", "cell": [3 * fineness] * 3, "add": "(1.5 - t)*exp(-(pi*(t - 1.5))^2)"}
        times, (trace,) = self.record(
            "maxwell",
            "ez",
            [[6 * fineness, 5 * fineness, 4 * fineness]],
            f"grid.cells={[10 * fineness, 8 * fineness, 6 * fineness]}",
            f"sources={json.dumps([pulse])}",
            f"time={{dt: {0.05 / fineness}, end: 100}}",
        )
        padded = 2**19
        spectrum = abs(numpy.fft.rfft(trace * numpy.blackman(len(trace)), padded))
        frequencies = numpy.fft.rfftfreq(padded, times[1])
        peak = spectrum[frequencies < 1.1].argmax()
        below, at, above = spectrum[peak - 1 : peak + 2]
        return frequencies[peak] + frequencies[1] * (below - above) / (2 * (below - 2 * at + above))

    def test_the_cavity_rings_at_its_lowest_resonance_to_second_order(self):
        exact = math.hypot(1 / 1, 1 / 0.8) / 2
        coarse, fine = (self.lowest_resonance(fineness) / exact - 1 for fineness in (1, 2))
        self.assertLess(abs(fine), 1e-3)
        self.assertAlmostEqual(coarse / fine, 4, delta=0.1)

    def test_the_direct_wave_of_the_shot_arrives_at_distance_over_speed(self):
        numpy = self.module("numpy")
        speed, frequency, depth, spacing, dt = 1500, 15, 25, 10, 0.00125
        offsets = [100, 200, 300]
        # The run ends before the sea floor's echo arrives.
        receivers = [[30 + offset // spacing, 25, 72] for offset in offsets]
        times, traces = self.record("seismic-shot", "p", receivers, "time.steps=280")

        def spherical_wave(distance, lag):
            phase = (math.pi * frequency * (times - 1.2 / frequency - distance / speed - lag)) ** 2
            return spacing**3 / (4 * math.pi * (speed * dt) ** 2 * distance) * (1 - 2 * phase) * numpy.exp(-phase)

        lags = numpy.linspace(-0.05, 0.05, 2001)
        for offset, trace in zip(offsets, traces):
            with self.subTest(offset=offset):
                # The free surface adds the wave of a mirrored source of the other sign.
                mirrored = math.hypot(offset, 2 * depth)
                exact = spherical_wave(offset, lags[:, None]) - spherical_wave(mirrored, lags[:, None])
                misfits = numpy.linalg.norm(exact - trace, axis=1) / numpy.linalg.norm(trace)
                self.assertLess(abs(lags[misfits.argmin()]), dt / 2)
                self.assertLess(misfits[len(lags) // 2], 0.1)


if __name__ == "__main__":
    main()
