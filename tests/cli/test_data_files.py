"""Datasets are read as their writers mean them, once. The files are made as users make them."""

import os
import re
import shlex
import signal

from harness import HALOX, HAS_HDF5, LAUNCH, HaloxTest, main, sets, wait_for

MODEL = """\
grid: {cells: [8, 6]}
equation: {type: heat}
fields: {u: {initial: {file: model.nc, dataset: /vp}}}
time: {steps: 0}
output: {directory: out}
"""
COUNTING = ["sh", "-c", '"$@"; status=$?; cat /proc/$$/io; exit $status', "sh"]


class DataTest(HaloxTest):
    def setUp(self):
        super().setUp()
        if not HAS_HDF5:
            self.leave_out("it needs HDF5")
        self.h5py, self.netcdf, self.numpy = (self.module(name) for name in ("h5py", "netCDF4", "numpy"))
        self.write("run.yaml", MODEL)
        self.path = self.folder / "model.nc"
        self.values = 1500.0 + 100 * self.numpy.arange(8) + 10 * self.numpy.arange(6)[:, None]

    def by_netcdf(
        self, values, names="y x", kind="f8", coordinates=None, creation=None, version="NETCDF4", **attributes
    ):
        with self.netcdf.Dataset(self.path, "w", format=version) as file:
            for name, extent in zip(names.split(), values.shape):
                file.createDimension(name, None if name == "time" else extent)
            for name, along in (coordinates or {}).items():
                file.createVariable(name, "f8", [name])[:] = along
            variable = file.createVariable("vp", kind, names.split(), **(creation or {}))
            variable.setncatts(attributes)
            variable[:] = values

    def by_h5py(self, values, attributes=None, **creation):
        with self.h5py.File(self.path, "w") as file:
            file.create_dataset("vp", data=values, **creation).attrs.update(attributes or {})

    def assert_reads_as(self, expected, *changes, ranks=1):
        cells = f"grid.cells={list(expected.shape[::-1])}"
        self.run_halox(*sets(cells, *changes), "--overwrite", ranks=ranks)
        with self.h5py.File(self.folder / "out/step_000000.h5") as snapshot:
            self.assertEqual(snapshot["u"][...].reshape(expected.shape).tolist(), expected.tolist())

    def assert_refused(self, *phrases, changes=(), ranks=1):
        done = self.run_halox(*sets(*changes), status=2, ranks=ranks)
        self.assert_one_error(done, "fields.u.initial", *phrases)
        return done


class Values(DataTest):
    def test_packed_values_are_those_that_netcdf_gives(self):
        single = self.numpy.float32
        for kind, attributes in [
            ("i2", {"scale_factor": 0.1, "add_offset": 1000.0}),
            ("i2", {"scale_factor": single(0.1), "add_offset": single(1000)}),
            ("i1", {"scale_factor": 10.0, "_Unsigned": "true"}),
            ("i4", {"add_offset": -7.5}),
        ]:
            self.by_netcdf(self.values, kind=kind, **attributes)
            with self.subTest(attributes), self.netcdf.Dataset(self.path) as file:
                self.assertLess(abs(file["vp"][:] - self.values).max(), 0.6)
                self.assert_reads_as(file["vp"][:])

    def test_a_cell_without_a_value_is_named(self):
        masked = self.numpy.ma.masked_equal(self.values, 1720)
        for kind, creation, attributes in [
            ("f4", {"fill_value": -9999}, {}),
            ("f4", {}, {}),
            ("i2", {}, {"scale_factor": 0.5}),
            ("f8", {}, {"missing_value": 1e20}),
        ]:
            self.by_netcdf(masked, kind=kind, creation=creation, **attributes)
            self.assert_refused("has no value at cell [2, 2]")
        self.by_netcdf(self.values, valid_range=[1500.0, 2245.0])
        self.assert_refused("has no value at cell [7, 5]", ranks=2)
        self.by_h5py(self.numpy.where(self.values == 1500, -999.9, 1).astype("f4"), {"missing_value": -999.9})
        self.assert_refused("has no value at cell [0, 0]")
        for fill in (-9999, 1e30):
            with self.h5py.File(self.path, "w") as file:
                file.create_dataset("vp", (6, 8), "f8", chunks=(3, 8), fillvalue=fill)[:3] = 1500
            self.assert_refused("has no value at cell [0, 3]")

    def test_a_mask_is_zeros_and_ones(self):
        self.by_h5py(self.values > 1800)
        self.assert_reads_as((self.values > 1800) * 1.0)

    def test_what_was_never_written_is_not_zero(self):
        self.by_h5py(None, shape=(6, 8), dtype="f8")
        self.assert_refused("never written")
        for fill in (None, 1500):
            with self.h5py.File(self.path, "w") as file:
                file.create_dataset("vp", (6, 8), "f8", chunks=(3, 8), fillvalue=fill)[:3] = 1500
            self.assert_reads_as(0 * self.values + 1500) if fill else self.assert_refused("only 1 of its 2 chunks")

    def test_a_virtual_dataset_needs_all_its_sources(self):
        def write_virtual(rows):
            layout = self.h5py.VirtualLayout((6, 8), "f8")
            layout[:rows] = self.h5py.VirtualSource("part.h5", "vp", (6, 8))[:rows]
            with self.h5py.File(self.path, "w") as file:
                file.create_virtual_dataset("vp", layout)

        self.by_h5py(self.values)
        self.path.rename(self.folder / "part.h5")
        write_virtual(6)
        self.assert_reads_as(self.values, ranks=2)
        write_virtual(5)
        self.assert_refused("no source for 8 cells")
        write_virtual(6)
        for attribute, cause in [("missing_value", "no value at cell [0, 0]"), ("add_offset", "packed in another way")]:
            with self.h5py.File(self.folder / "part.h5", "a") as part:
                part["vp"].attrs[attribute] = 1500.0
            self.assert_refused(cause)
        (self.folder / "part.h5").unlink()
        self.assert_refused("source 'part.h5' is gone")
        with self.h5py.File(self.path, "w") as file:
            file["vp"] = self.h5py.ExternalLink("part.h5", "vp")
        self.assert_refused("is a link to a file")


class Axes(DataTest):
    def setUp(self):
        super().setUp()
        self.cube = self.numpy.arange(125.0).reshape(5, 5, 5)

    def test_dimensions_are_taken_by_name(self):
        for names, order in [
            ("x y z", (2, 1, 0)),
            ("Y X Z", (1, 2, 0)),
            ("x depth y", (2, 0, 1)),
            ("a b c", (0, 1, 2)),
        ]:
            self.by_netcdf(self.cube.transpose(order), names)
            self.assert_reads_as(self.cube, ranks=3 if names == "x y z" else 1)
        for names in ("x z", "z x"):  # A vertical section.
            self.by_netcdf(self.values.T if names == "x z" else self.values, names)
            self.assert_reads_as(self.values)
        with self.h5py.File(self.path, "w") as file:
            file["vp"] = self.cube[0].T
            file["vp"].dims[0].label, file["vp"].dims[1].label = "x", "y"
        self.assert_reads_as(self.cube[0])

    def test_coordinates_that_descend_are_turned_round(self):
        for y, x in [("y", "x"), ("latitude", "longitude")]:
            self.by_netcdf(self.values[::-1], f"{y} {x}", coordinates={y: range(6, 0, -1), x: range(8)})
            self.assert_reads_as(self.values, ranks=2)

    def test_one_time_record_is_no_axis(self):
        self.by_netcdf(self.cube[None], "time z y x")
        self.assert_reads_as(self.cube)
        self.by_netcdf(self.numpy.stack([self.values] * 2), "time y x")
        self.assert_refused("(time: 2, y: 6, x: 8)", "keep one record")

    def test_doubt_is_settled_by_axes(self):
        square, on_a_square = self.cube[0], ["grid.cells=[5, 5]"]
        self.by_h5py(square.T, {"MATLAB_class": self.numpy.bytes_("double")})
        self.assert_refused("MATLAB", "axes: [y, x]", changes=on_a_square)
        self.assert_reads_as(square, "fields.u.initial.axes=[x, y]")
        self.assert_reads_as(square.T, "fields.u.initial.axes=[y, x]")
        for axes, cause in [("[x, x]", "give each of x, y once"), ("[z, x]", "'z' in axes"), ("[x]", "one for each")]:
            self.assert_refused(cause, changes=[*on_a_square, f"fields.u.initial.axes={axes}"])
        for names in ("lon lat", "nx ny", "x_dim other", "west_east south_north", "xc depth"):
            self.by_netcdf(square.T, names)
            self.assert_refused("another order", "axes: [x, y]", changes=on_a_square)
        self.assert_reads_as(square, "fields.u.initial.axes=[x, y]")

    def test_the_axis_attribute_names_a_dimension(self):
        self.by_netcdf(self.cube[0].T, "i j", coordinates={"i": range(5), "j": range(5)})
        with self.netcdf.Dataset(self.path, "a") as file:
            file["i"].axis, file["j"].axis = "X", "Y"
        self.assert_reads_as(self.cube[0])


class Formats(DataTest):
    def test_another_format_gets_its_name_and_a_command_that_works(self):
        self.by_netcdf(self.values, version="NETCDF3_CLASSIC")
        self.assert_refused("is NetCDF-3", "nccopy -k nc4 'model.nc'")
        self.numpy.save(self.folder / "it's.npy", self.values)
        done = self.assert_refused(".npy", changes=['fields.u.initial.file="it\'s.npy"'])
        self.call(*shlex.split(done.errors[0].partition("convert it with ")[2]))
        self.assert_reads_as(self.values, "fields.u.initial={file: converted.h5, dataset: data}")

    def test_a_filter_that_is_lacking_is_named(self):
        self.by_h5py(self.values, compression="lzf")
        self.assert_refused("the filter 'lzf'", "compression='gzip'")

    def test_a_file_that_is_cut_short_or_too_new_says_so(self):
        self.by_h5py(self.values)
        self.path.write_bytes(self.path.read_bytes()[:-100])
        self.assert_refused("damaged or cut short")
        with self.h5py.File(self.path, "w", libver="latest") as file:
            file.create_dataset("vp", data=self.values, compression="gzip")
        done = self.start(*self.command()).finish()
        self.assertTrue(done.status == 0 or "was written for a newer HDF5" in done.err, done.err)  # As the two are.


class Signals(DataTest):
    def test_a_trace_serves_as_a_source_at_its_own_dt_alone(self):
        pulse = "fields.u.initial=x", "time={steps: 5, dt: 0.125}", "output.receivers=[[0, 0]]"
        self.run_halox(*sets(*pulse))
        with self.h5py.File(self.folder / "out/traces.h5") as traces:
            total = traces["u"][:5].sum()
        played = "sources=[{field: u, cell: [1, 1], add: {file: out/traces.h5, dataset: u}}]", "output=null"
        report = self.run_halox(*sets(*pulse, *played, "fields.u.initial=0")).report
        self.assertAlmostEqual(48 * report["fields"]["u"]["mean"], total, delta=1e-12)
        for time, cause in [
            ("{steps: 5}", "give the time between its values as time.dt"),
            ("{steps: 5, dt: 0.1}", "has a value every 0.125"),
            ("{end: 0.3, dt: 0.125}", "distorts a source's dataset"),
        ]:
            self.assert_one_error(self.run_halox(*sets(*pulse, *played, f"time={time}"), status=2), cause)

    def test_a_time_coordinate_must_match_dt(self):
        played = "fields.u.initial=0", "sources=[{field: u, cell: [1, 1], add: {file: model.nc, dataset: vp}}]"
        for step, units, fitting in [(0.002, "s", [0.002]), (0.2, "ms", [0.2, 2e-4]), (1, None, [0.1])]:
            self.by_netcdf(self.numpy.ones(4), "time", coordinates={"time": step * self.numpy.arange(4, dtype="f4")})
            if units:
                with self.netcdf.Dataset(self.path, "a") as file:
                    file["time"].units = units
                done = self.run_halox(*sets(*played, "time={steps: 4, dt: 0.1}"), status=2)
                self.assert_one_error(done, f"has a value every {fitting[-1]}")
            for dt in fitting:
                self.run_halox(*sets(*played, "output=null", f"time={{steps: 4, dt: {dt}}}"))


class ReadOnce(DataTest):
    def bytes_read(self, *changes, ranks=1):
        done = self.call(LAUNCH, "-n", ranks, *COUNTING, *self.command(*sets("output=null", *changes)))
        return max(map(int, re.findall(r"^rchar: (\d+)", done.out, re.MULTILINE)))

    def test_a_rank_reads_a_chunk_once_however_often_the_run_needs_it(self):
        values = 1 + self.numpy.random.default_rng(1).random((96, 96, 96))
        uses = "grid.cells=96x96x96", "equation.diffusivity=c", "fields.u.initial=c", "output.integrals.sum=c*u"
        from_file = "coefficients.c={file: model.nc, dataset: vp}"
        without = self.bytes_read(*uses, "coefficients.c=x", ranks=2)
        for creation, share in [({"zlib": True, "chunksizes": values.shape}, 1.1), ({"contiguous": True}, 0.75)]:
            self.by_netcdf(values, "z y x", creation=creation)
            self.assertLess(self.bytes_read(*uses, from_file, ranks=2) - without, share * self.path.stat().st_size)

    def test_a_thousand_sources_share_one_dataset(self):
        self.by_h5py(self.numpy.ones(100_000))
        source = "{field: u, cell: [1, 1], add: {file: model.nc, dataset: vp}}"
        self.write("run.yaml", f"{MODEL}sources: [{', '.join([source] * 1000)}]")
        report = self.run_halox(*sets("fields.u.initial=0", "time={steps: 1, dt: 0.1}")).report
        self.assertEqual(report["fields"]["u"]["max"], 1000)
        self.assertLess(report["peak_memory_bytes"]["max"], 400e6)

    def test_the_result_does_not_change_with_the_file(self):
        uses = sets(
            "coefficients.c={file: model.nc, dataset: vp}",
            "boundary.dirichlet=c*sin(t)",
            "sources=[{field: u, cell: [7, 5], add: c}]",
            "output={directory: out, every: 1e9, integrals: {sum: 'c[1, -2]*u'}}",
            "time={steps: 3000, check_every: 1000}",
            "validate.serial=true",
        )
        self.by_h5py(self.values)
        expected = self.run_halox(*uses, *sets("output.directory=first")).report
        # The pipe keeps the job alive until its report is read.
        os.mkfifo(self.folder / "pipe")
        job = self.start(HALOX, "run", "run.yaml", *uses, "--report", "pipe")
        wait_for((self.folder / "out/step_000000.h5").exists)
        job.popen.send_signal(signal.SIGSTOP)
        with self.h5py.File(self.path, "r+", locking=False) as file:
            file["vp"][...] = 2 * self.values
        job.popen.send_signal(signal.SIGCONT)
        report = self.read_json("pipe")
        self.assertEqual(job.finish().status, 0, job.err)
        self.assertEqual(
            [report[key] for key in ("fields", "integrals")], [expected[key] for key in ("fields", "integrals")]
        )


if __name__ == "__main__":
    main()
