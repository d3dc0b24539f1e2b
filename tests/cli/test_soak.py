"""Many exchanges by each method end with the bits of one rank, and in the memory that a thousand take."""

from harness import FULL, METHODS, HaloxTest, main, sets

# A wave forgets nothing, so one wrong ghost in any exchange changes the checksum.
WAVE = sets("equation.type=wave", "grid.cells=[8,6,8]", "time.check_every=1e5", "exchange.depth=1")
EXCHANGES = 10**6 if FULL else 10**5
MOST_GROWTH = 2 << 20  # Bytes. Losing the smallest allocation 100,000 times would take more.


class Soak(HaloxTest):
    def test_many_exchanges(self):
        expected = self.checksum(*WAVE, *sets(f"time.steps={EXCHANGES}"))
        for method in METHODS:
            with self.subTest(method):
                short, long = (
                    self.run_halox(*WAVE, *sets(f"exchange.method={method}", f"time.steps={steps}"), ranks=2).report
                    for steps in (1000, EXCHANGES)
                )
                self.assertEqual((long["steps"], long["fields"]["u"]["checksum"]), (EXCHANGES, expected))
                growth = long["peak_memory_bytes"]["max"] - short["peak_memory_bytes"]["max"]
                print(f"{method}: peak memory grew by {growth / 1024:.0f} KiB")
                self.assertLess(growth, MOST_GROWTH)


if __name__ == "__main__":
    main()
