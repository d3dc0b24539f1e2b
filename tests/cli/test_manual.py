"""The examples in the README and docs/ work, and their links lead somewhere."""

import re
import shlex

from harness import BUILD, HALOX, HAS_HDF5, HAS_PNG, LAUNCH, ROOT, SMALL_RUN, HaloxTest, heavy, main, needs_cuda

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    found = [block for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", page.read_text(), re.DOTALL)]
    assert found, f"no {language} examples"
    return found


class Manual(HaloxTest):
    def test_the_run_files_run(self):
        for block in blocks("yaml"):
            self.write("run.yaml", block if "grid:" in block else SMALL_RUN + block)
            self.assertEqual(self.run_halox("--set", "time.steps=2").report["steps"], 2)

    @heavy
    def test_the_commands_run(self):
        """Those of doctor, the job scripts and CMake are run by the long tests and by CI's install stage."""
        (self.folder / "inputs").symlink_to(ROOT / "inputs")
        lines = [line for block in blocks("sh") for line in block.splitlines()]
        commands = [
            shlex.split(line, comments=True) for line in lines if "build/halox " in line and "doctor" not in line
        ]
        self.assertGreaterEqual(len(commands), 3)
        for words in commands:
            if "output.images=true" in words and not (HAS_HDF5 and HAS_PNG):
                continue
            self.call(*({"mpirun": LAUNCH, "build/halox": HALOX}.get(word, word) for word in words))

    def test_the_links_lead_somewhere(self):
        for page in PAGES:
            for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
                linked = page.parent / target if target else page
                self.assertTrue(linked.exists(), f"{page.name} links to {target}")
                if anchor:
                    headings = re.findall(r"^#+ (.*)", linked.read_text(), re.MULTILINE)
                    self.assertIn(anchor, [heading.lower().replace(" ", "-") for heading in headings])

    @needs_cuda
    def test_gray_scott_matches_its_one_rank_run_on_the_cpu_and_every_kind_of_device(self):
        centres = set()
        for gpus, mpi, path in [(0, "aware", "in host memory"), (1, "aware", "passed"), (1, "lying", "crashed")]:
            variables = {
                "HALOX_EMULATED_GPUS": gpus,
                "HALOX_EMULATED_MPI": mpi,
                "HALOX_TRIAL": BUILD / "halox-emulated-trial",
            }
            done = self.call(LAUNCH, "-n", 3, BUILD / "gray_scott-emulated", **variables)
            self.assertIn(path, done.out)
            self.assertEqual(done.out.count("0 cells differ"), 3)
            centres.update(re.findall(r"centre is (\S+)", done.out))
        self.assertEqual(len(centres), 1)
        self.assertGreater(float(centres.pop()), 0.01)


if __name__ == "__main__":
    main()
