#include "app/solver/solver.hpp"

#include "app/common/chunks.hpp"
#include "app/solver/arrays.hpp"
#include "app/solver/guarded_exchange.hpp"
#include "app/solver/norms.hpp"
#include "app/solver/round_graphs.hpp"
#include "comm/methods/registry.hpp"

namespace halox::app {
namespace {

using kernels::BinnedSum;
using kernels::Change;
using kernels::Summand;
using Call = Watchdog::Call;

/// An exchange, and what it was made for.
struct MadeExchange {
  Strategy strategy;
  Exchange exchange;

  [[nodiscard]] bool serves(const Strategy& other) const {
    return strategy.tuning.depth == other.tuning.depth && strategy.exchange.method == other.exchange.method &&
           strategy.exchange.buffers == other.exchange.buffers;
  }
};

template <class T>
class TypedSolver final : public Solver {
 public:
  TypedSolver(const Job& job, Watchdog& watchdog, const Problem& problem, const Resources& resources, int depth)
      : job_(job),
        watchdog_(watchdog),
        problem_(problem),
        on_gpu_(resources.backend == BackendKind::cuda),
        threads_(resources.threads),
        arrays_(problem, resources, job.rank(), depth) {}

  void advance(int steps) override {
    std::optional<Watchdog::Watch> watch;  // Behind a GPU that waits for other ranks, even a launch may block.
    if (gpu_waits_for_ranks_) watch.emplace(watchdog_, Call::exchange);
    if (strategy_.graph && exchange().can_be_captured()) {
      replay(steps);
    } else {
      step(steps);
    }
    arrays_.rotate(steps);
  }

  void plan_check(int step) override {
    for (std::vector<kernels::Check>& checks : checks_) checks.push_back({step});
  }

  std::vector<std::vector<FieldChange>> take_checks() override {
    std::vector<std::vector<FieldChange>> by_check(checks_.front().size());
    std::vector<Change> changes;  // One reduction serves all.
    for (std::size_t field = 0; field < arrays_.fields(); ++field) {
      for (kernels::Check& check : std::exchange(checks_[field], {})) {
        if (on_gpu_) check.change.add([&](Summand summand, int /*least_top*/) { return local_sum(summand, field); });
        changes.push_back(check.change);
      }
    }
    add_up(std::span(changes));

    for (std::size_t n = 0; n < changes.size(); ++n) {
      const double norm = root_of([&](double scale) { return changes[n].at_scale(scale); });
      by_check[n % by_check.size()].push_back({norm, changes[n].field_is_finite});
    }
    return by_check;
  }

  [[nodiscard]] bool checks_within_rounds() const override { return !on_gpu_; }

  // A GPU that has no room says so, and may not give back what was freed: so the old stays until the new stands. A
  // host overcommits and then kills: so there the old goes first.
  void adopt(const Strategy& strategy) override {
    if (on_gpu_ || !in_use_) return replace_with(strategy);
    if (!in_use_->serves(strategy)) retire_exchange();
    retire_backend();
    try {
      replace_with(strategy);
    } catch (const Failure&) {
      replace_with(strategy_);
      throw;
    }
  }

  void hold_exchange() override {
    if (on_gpu_) held_ = in_use_;
  }
  void release_exchange() override { held_.reset(); }

  void drop_strategy() override {
    retire_exchange();
    retire_backend();
  }

  [[nodiscard]] const Strategy& strategy() const override { return strategy_; }
  [[nodiscard]] const Exchange& exchange() const override { return in_use_->exchange; }

  [[nodiscard]] GraphUse graph_use() const override {
    if (!strategy_.graph) return GraphUse::not_asked;
    if (graphs_.any_ran()) return GraphUse::ran;
    return exchange().can_be_captured() ? GraphUse::no_round_repeated : GraphUse::needs_host;
  }

  void initialise() override {
    job_.together([&] {
      for (std::size_t field = 0; field < arrays_.fields(); ++field) {
        arrays_.evaluate(current(field), scheme().layout.block, {problem_.fields[field].initial});
      }
    });
    if (scheme().stencil.has_two_levels()) start_leapfrog();
  }

  void exchange_ghosts() override {
    Pending pending = start_exchange();
    wait_for(pending);
  }

  FieldSummary summary(std::size_t field) override {
    const auto cells = problem_.cell_count();
    const kernels::Fingerprint fingerprint = total(waiting_backend().fingerprint(current(field)));
    return {.min = fingerprint.min,
            .max = fingerprint.max,
            .mean = mean_of(sum_of(Summand::value, field), cells),
            .rms = root_of(sum_of(Summand::square, field), cells),
            .checksum = fingerprint.checksum};
  }

  FieldViews views() override {
    FieldViews all;
    for (std::size_t field = 0; field < arrays_.fields(); ++field) {
      all.current.push_back(view_of(field, &Arrays<T>::current));
      if (scheme().stencil.has_two_levels()) all.previous.push_back(view_of(field, &Arrays<T>::predecessor));
    }
    return all;
  }

  void finish() override { waiting_backend().finish(); }

  LoopSeconds seconds() override {
    const double compute = waiting_backend().finish();
    const Counters& counters = exchange().counters();
    return {earlier_.compute + compute, earlier_.pack + counters.pack_seconds, earlier_.wait + counters.wait_seconds};
  }

 private:
  [[nodiscard]] const kernels::Scheme<T>& scheme() const { return arrays_.scheme(); }
  [[nodiscard]] T* current(std::size_t field) const { return arrays_.current(field); }

  /// For the back end's calls that wait for the device. They have no deadline, and it may be waiting for other ranks.
  kernels::Backend<T>& waiting_backend() {
    in_use_->exchange.finish();
    return *backend_;
  }

  FieldView view_of(std::size_t field, T* (Arrays<T>::*level)(std::size_t) const) {
    const auto array = [this, field, level] { return (arrays_.*level)(field); };
    return {problem_.fields[field].name,
            [this, array](const View<double>& host) {
              finish();
              arrays_.read_doubles(array(), host);
            },
            [this, array](const View<double>& host) { arrays_.write_doubles(array(), host); },
            [this, array] { return total(waiting_backend().fingerprint(array())).checksum; }};
  }

  BinnedSum local_sum(Summand summand, std::size_t field) {
    return waiting_backend().sum(summand, current(field), arrays_.predecessor(field));
  }

  ScaledSum sum_of(Summand::Kind kind, std::size_t field) {
    return [this, kind, field](double scale) { return total(local_sum({kind, scale}, field)); };
  }

  /// Changes nothing if it fails.
  void replace_with(const Strategy& strategy) {
    if (in_use_) in_use_->exchange.finish();
    std::unique_ptr<kernels::Backend<T>> backend;
    job_.together([&] {
      if (backend_ && strategy.tuning == strategy_.tuning) return;
      backend = on_gpu_ ? kernels::make_cuda_backend(scheme(), strategy.tuning)
                        : kernels::make_cpu_backend(scheme(), strategy.tuning);
    });
    const std::shared_ptr<MadeExchange> made = exchange_for(strategy);
    retire_exchange();
    in_use_ = made;
    earlier_.pack -= exchange().counters().pack_seconds;  // It may have been used before.
    earlier_.wait -= exchange().counters().wait_seconds;
    if (backend) {
      retire_backend();
      backend_ = std::move(backend);
    }
    strategy_ = strategy;
    gpu_waits_for_ranks_ = detail::is_in_stream(strategy.exchange.method);
  }

  std::shared_ptr<MadeExchange> exchange_for(const Strategy& strategy) {
    for (const std::shared_ptr<MadeExchange>& made : {in_use_, held_}) {
      if (made && made->serves(strategy)) return made;
    }
    const int depth = strategy.tuning.depth;
    return std::make_shared<MadeExchange>(
        MadeExchange{strategy, guarded_exchange(job_, watchdog_, problem_.decomposition, scheme().geometry.halo(depth),
                                                arrays_.exchanged(depth), strategy.exchange)});
  }

  void retire_exchange() {
    if (!in_use_) return;
    in_use_->exchange.finish();
    graphs_.clear();
    earlier_.pack += exchange().counters().pack_seconds;
    earlier_.wait += exchange().counters().wait_seconds;
    in_use_.reset();
  }

  void retire_backend() {
    if (backend_) earlier_.compute += backend_->finish();
    backend_.reset();
  }

  void step(int steps) {
    Pending pending = start_exchange();
    const Box early = strategy_.overlap ? exchange().interior() : Box{};
    if (!early.empty()) compute({early}, steps, [&] { progress(pending); });
    wait_for(pending);
    compute({scheme().layout.block, early}, steps, {});
  }

  void replay(int steps) {
    const kernels::Levels<T> levels = arrays_.levels(0, steps);
    const RoundGraphs::Key key{steps, {levels.current, levels.next, levels.previous, levels.before_next}};
    graphs_.run(key, in_use_->exchange, backend_->stream(), [&] { step(steps); });
  }

  /// Sets the level before the first to u - dt rate + K / 2, where K is dt^2 c^2 L u. A step from two equal levels
  /// gives u + K, so the stencil itself does the work.
  void start_leapfrog() {
    std::vector<T> now;
    std::vector<T> stepped;
    const auto read_chunk = [&](const T* array, const Box& chunk, std::vector<T>& host) {
      host.resize(chunk.volume());
      const View<T> view{host.data(), ArrayShape::dense(chunk)};
      arrays_.read(array, view);
      return view;
    };
    for (std::size_t field = 0; field < arrays_.fields(); ++field) {
      for_each_chunk(scheme().layout.block, [&](const Box& chunk) {
        arrays_.write(arrays_.predecessor(field), read_chunk(current(field), chunk, now));
      });
    }
    job_.rest_until_all_arrive();
    step(1);
    const LoopSeconds so_far = seconds();  // Also waits for the device.
    earlier_ = {earlier_.compute - so_far.compute, earlier_.pack - so_far.pack, earlier_.wait - so_far.wait};

    const double dt = problem_.dt.value_or(1);
    job_.together([&] {
      for (std::size_t field = 0; field < arrays_.fields(); ++field) {
        const Formula rate = problem_.fields[field].rate.value_or(Formula{});
        Sampler sampler(rate, problem_.mesh, threads_);
        for_each_chunk(scheme().layout.block, [&](const Box& chunk) {
          const Samples rates = sampler.at_centres(chunk);
          const kernels::CellTable<double> table = rates.table();
          const View<T> u = read_chunk(current(field), chunk, now);
          const View<T> before = read_chunk(arrays_.predecessor(field), chunk, stepped);
          for_each_cell(chunk, [&](const Index3& cell) {
            before[cell] = static_cast<T>(0.5 * u[cell] + 0.5 * before[cell] - dt * table[cell]);
          });
          arrays_.write(arrays_.predecessor(field), before);
        });
      }
    });
  }

  Pending start_exchange() {
    const Watchdog::Watch watch(watchdog_, Call::exchange);
    return in_use_->exchange.start(arrays_.exchanged(strategy_.tuning.depth), backend_->stream());
  }

  void progress(Pending& pending) {
    const Watchdog::Watch watch(watchdog_, Call::exchange);
    pending.progress();
  }

  void wait_for(Pending& pending) {
    const Watchdog::Watch watch(watchdog_, Call::exchange);
    pending.wait();
  }

  void compute(const kernels::HollowBox& cells, int steps, const kernels::Progress& now_and_then) {
    for (std::size_t field = 0; field < arrays_.fields(); ++field) {
      kernels::Levels<T> levels = arrays_.levels(field, steps);
      levels.checks = checks_[field];
      backend_->advance(levels, cells, steps, now_and_then);
    }
  }

  template <class Item>
  void add_up(std::span<Item> items) {
    const Watchdog::Watch watch(watchdog_, Call::reduction);
    job_.add_up(items);
  }

  template <class Item>
  Item total(Item mine) {
    add_up(std::span(&mine, 1));
    return mine;
  }

  const Job& job_;
  Watchdog& watchdog_;
  const Problem& problem_;
  bool on_gpu_;
  int threads_;
  Arrays<T> arrays_;
  std::vector<std::vector<kernels::Check>> checks_{arrays_.fields()};  ///< By field, for the advance at hand.
  Strategy strategy_;
  std::unique_ptr<kernels::Backend<T>> backend_;
  std::shared_ptr<MadeExchange> in_use_;
  std::shared_ptr<MadeExchange> held_;
  RoundGraphs graphs_;
  bool gpu_waits_for_ranks_ = false;
  LoopSeconds earlier_;  ///< Under earlier strategies.
};

}  // namespace

std::unique_ptr<Solver> make_solver(const Job& job, Watchdog& watchdog, const Problem& problem,
                                    const Resources& resources, const Strategy& strategy) {
  std::unique_ptr<Solver> solver;
  job.together([&] {
    if (problem.precision == Precision::single) {
      solver = std::make_unique<TypedSolver<float>>(job, watchdog, problem, resources, strategy.deepest);
    } else {
      solver = std::make_unique<TypedSolver<double>>(job, watchdog, problem, resources, strategy.deepest);
    }
  });
  solver->adopt(strategy);
  return solver;
}

}  // namespace halox::app
