#include "app/solver/solver.hpp"

#include <cmath>

#include "app/solver/arrays.hpp"

namespace halox::app {
namespace {

using kernels::BinnedSum;
using kernels::Summand;
using Call = Watchdog::Call;

template <class T>
class TypedSolver final : public Solver {
 public:
  TypedSolver(const Run& run, int depth)
      : run_(run), arrays_(run.settings, run.problem, run.resources, run.job.rank(), depth) {}

  void advance(int steps) override {
    Pending pending = start_exchange();
    for (const Box& box : early_) compute(box, steps, [&] { pending.progress(); });
    wait_for(pending);
    for (const Box& box : late_) compute(box, steps, {});
    arrays_.rotate();
  }

  void adopt(const Strategy& strategy) override {
    run_.job.together([&] {
      if (backend_) earlier_ = seconds();
      backend_.reset();
      backend_ = run_.resources.backend == BackendKind::cuda ? kernels::make_cuda_backend(scheme(), strategy.tuning)
                                                             : kernels::make_cpu_backend(scheme(), strategy.tuning);
    });
    strategy_ = strategy;
    make_exchange();
    const Box& interior = exchange_->interior();
    early_ = strategy.overlap && !interior.empty() ? std::vector{interior} : std::vector<Box>{};
    late_ = strategy.overlap ? exchange_->rim() : std::vector{scheme().layout.block};
  }

  [[nodiscard]] const Strategy& strategy() const override { return strategy_; }
  [[nodiscard]] const Exchange& exchange() const override { return *exchange_; }

  void initialise() override {
    run_.job.together([&] {
      for (std::size_t field = 0; field < arrays_.levels().size(); ++field) {
        arrays_.evaluate(arrays_.levels()[field].current, scheme().layout.block, {run_.settings.fields[field].initial});
      }
    });
  }

  std::vector<double> changes() override {
    std::vector<BinnedSum> sums;
    for (const kernels::Levels<T>& levels : arrays_.levels()) {
      sums.push_back(backend_->sum(Summand::squared_difference, levels.current, levels.next));
    }
    add_up(std::span(sums));
    std::vector<double> roots;
    for (const BinnedSum& sum : sums) roots.push_back(std::sqrt(sum.value()));
    return roots;
  }

  bool is_finite(std::size_t field) override {
    return total(backend_->sum(Summand::value, current(field), nullptr)).finite;
  }

  FieldSummary summary(std::size_t field) override {
    const auto cells = static_cast<double>(run_.problem.mesh.grid.box().volume());
    const kernels::Fingerprint fingerprint = total(backend_->fingerprint(current(field)));
    return {.min = fingerprint.min,
            .max = fingerprint.max,
            .mean = total(backend_->sum(Summand::value, current(field), nullptr)).value() / cells,
            .rms = std::sqrt(total(backend_->sum(Summand::square, current(field), nullptr)).value() / cells),
            .probes = probes(field),
            .checksum = fingerprint.checksum};
  }

  void read(std::size_t field, const View<double>& host) override {
    backend_->finish();
    std::vector<T> cells(host.shape.box.volume());
    const View<T> dense{cells.data(), ArrayShape::dense(host.shape.box)};
    arrays_.read(current(field), dense);
    for_each_cell(host.shape.box, [&](const Index3& cell) { host[cell] = dense[cell]; });
  }

  LoopSeconds seconds() override {
    const Counters& counters = exchange_->counters();
    return {earlier_.compute + backend_->finish(), earlier_.pack + counters.pack_seconds,
            earlier_.wait + counters.wait_seconds};
  }

 private:
  [[nodiscard]] const kernels::Scheme<T>& scheme() const { return arrays_.scheme(); }
  [[nodiscard]] const T* current(std::size_t field) const { return arrays_.levels()[field].current; }

  Pending start_exchange() {
    const Watchdog::Watch watch(run_.watchdog, Call::exchange);
    return exchange_->start(arrays_.exchanged(), backend_->stream());
  }

  void wait_for(Pending& pending) {
    const Watchdog::Watch watch(run_.watchdog, Call::exchange);
    try {
      pending.wait();
    } catch (const TimeoutError& error) {
      throw TimeoutError(run_.watchdog.explain_timeout(error.what()));
    }
  }

  void compute(const Box& box, int steps, const kernels::Progress& progress) {
    for (const kernels::Levels<T>& levels : arrays_.levels()) backend_->advance(levels, box, steps, progress);
  }

  void make_exchange() {
    exchange_.reset();
    std::optional<FirstTransferGuard> guard;
    Options options = strategy_.exchange;
    options.on_first_device_transfer = [&](bool begins) {
      guard.reset();
      if (begins) guard.emplace(run_.watchdog);
    };
    try {
      exchange_ =
          std::make_unique<Exchange>(run_.job.world(), run_.problem.decomposition,
                                     scheme().geometry.halo(strategy_.tuning.depth), arrays_.exchanged(), options);
    } catch (const UnavailableError& error) {
      throw Failure(Status::failed, error.what());
    } catch (const UsageError& error) {
      throw bad_input(error.what());
    }
  }

  /// Each probe's bits come from its owner, and zeros from the others.
  std::vector<double> probes(std::size_t field) {
    std::vector<std::uint64_t> bits;
    for (const Probe& probe : run_.settings.output.probes) {
      double value = 0;
      if (scheme().layout.block.contains(probe.cell)) read(field, {&value, ArrayShape::dense(Box::around(probe.cell))});
      bits.push_back(std::bit_cast<std::uint64_t>(value));
    }
    if (!bits.empty()) add_up(std::span(bits));
    std::vector<double> values;
    for (const std::uint64_t value : bits) values.push_back(std::bit_cast<double>(value));
    return values;
  }

  template <class Item>
  void add_up(std::span<Item> items) {
    const Watchdog::Watch watch(run_.watchdog, Call::reduction);
    run_.job.add_up(items);
  }

  template <class Item>
  Item total(Item mine) {
    add_up(std::span(&mine, 1));
    return mine;
  }

  Run run_;
  Arrays<T> arrays_;
  Strategy strategy_;
  std::unique_ptr<kernels::Backend<T>> backend_;
  std::unique_ptr<Exchange> exchange_;
  std::vector<Box> early_;  ///< Computed while the halos travel.
  std::vector<Box> late_;
  LoopSeconds earlier_;  ///< Under earlier strategies.
};

}  // namespace

std::unique_ptr<Solver> make_solver(const Run& run, const Strategy& strategy) {
  std::unique_ptr<Solver> solver;
  run.job.together([&] {
    if (run.settings.grid.precision == Precision::single) {
      solver = std::make_unique<TypedSolver<float>>(run, strategy.tuning.depth);
    } else {
      solver = std::make_unique<TypedSolver<double>>(run, strategy.tuning.depth);
    }
  });
  solver->adopt(strategy);
  return solver;
}

}  // namespace halox::app
