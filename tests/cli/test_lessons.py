"""The lessons get the right answer on the emulator and under real MPIs, and a wrong one without their wait."""

from harness import BUILD, FULL, LAUNCH, ON_MPI, REAL_MPIS, ROOT, HaloxTest, main, needs_cuda

SOURCES = sorted((ROOT / "app/examples/lessons").glob("*.cu"))
LESSONS = [source.stem for source in SOURCES]


@needs_cuda
class Lessons(HaloxTest):
    def assert_says(self, answer, lesson, launcher=(LAUNCH, "-n"), ranks=3, **environment):
        environment = {"HALOX_EMULATED_MPI": "aware", "HALOX_EMULATED_GPUS": 2, **environment}
        with self.subTest(lesson=lesson, launcher=launcher[-1], ranks=ranks, **environment):
            program = BUILD / f"lesson_{lesson}-emulated"
            done = self.call(*launcher, ranks, program, status=int(answer == "WRONG"), **environment)
            self.assertIn(f"{answer} on {ranks} ranks", done.out)

    def test_each_is_right_however_late_or_early_the_gpu_works(self):
        self.assertEqual(len(LESSONS), 4)
        for lesson in LESSONS:
            for streams, ranks in [("deferred", 3), ("eager", 2)]:
                self.assert_says("right", lesson, ranks=ranks, HALOX_EMULATED_STREAMS=streams)

    def test_each_is_wrong_without_its_wait(self):
        for lesson in LESSONS:
            self.assert_says("WRONG", f"{lesson}-no-wait", HALOX_EMULATED_STREAMS="deferred")

    def test_only_the_first_works_without_cuda_support(self):
        self.assert_says("right", LESSONS[0], HALOX_EMULATED_MPI="unaware")
        program = BUILD / f"lesson_{LESSONS[1]}-emulated"
        done = self.call(LAUNCH, "-n", 2, program, status=None, HALOX_EMULATED_MPI="unaware")
        self.assertIn("Segmentation fault", done.err)

    def test_under_real_mpis(self):
        for mpi in REAL_MPIS:
            for lesson in LESSONS:
                self.assert_says("right", lesson, (ON_MPI, mpi))
            for lesson in LESSONS if FULL else LESSONS[1:2]:
                self.assert_says("WRONG", f"{lesson}-no-wait", (ON_MPI, mpi), HALOX_EMULATED_STREAMS="deferred")


class Sources(HaloxTest):
    def test_each_differs_from_the_one_before_only_in_its_exchange(self):
        def outside_solve(source):
            text = source.read_text()
            return text[text.index("#include") : text.index("void solve(")], text[text.index("/// Starts from") :]

        for source in SOURCES:
            self.assertEqual(outside_solve(source), outside_solve(SOURCES[0]), source.name)
            self.assertNotIn("halox", "".join(outside_solve(source)))


if __name__ == "__main__":
    main()
