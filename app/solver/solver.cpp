#include "app/solver/solver.hpp"

#include "app/solver/coefficients.hpp"
#include "app/solver/implicit/implicit_step.hpp"
#include "app/solver/integrals.hpp"
#include "app/solver/leapfrog_start.hpp"
#include "app/solver/norms.hpp"
#include "app/solver/round_exchanges.hpp"
#include "app/solver/round_graphs.hpp"
#include "app/solver/traces.hpp"
#include "comm/methods/registry.hpp"

namespace halox::app {
namespace {

using kernels::BinnedSum;
using kernels::Change;
using kernels::Summand;
using Call = Watchdog::Call;

template <class T>
class TypedSolver final : public Solver {
 public:
  TypedSolver(const Job& job, Watchdog& watchdog, const Problem& problem, const Resources& resources, int depth)
      : job_(job),
        watchdog_(watchdog),
        problem_(problem),
        on_gpu_(resources.backend == BackendKind::cuda),
        arrays_(problem, resources, job.rank(), depth) {}

  /// Collective.
  void prepare_solves(const Resources& resources, const kernels::Tuning& tuning) {
    std::unique_ptr<Workspace<T>> work;
    job_.together(
        [&] { work = std::make_unique<Workspace<T>>(job_, watchdog_, problem_, resources, scheme().layout, tuning); });
    work->own_fingerprint = [this](const T* vector) { return waiting_backend().fingerprint(vector); };
    implicit_.emplace(std::move(work));
  }

  void advance(int steps) override {
    prepare_rows(steps);
    if (implicit_) return solve();
    std::optional<Watchdog::Watch> watch;  // Behind a GPU that waits for other ranks, even a launch may block.
    if (gpu_waits_for_ranks_) watch.emplace(watchdog_, Call::exchange);
    if (on_gpu_ && !checks_.empty()) arrays_.keep_predecessors(backend_->stream());
    const bool replays = strategy_.graph && !steps_differ_ && in_use_->can_be_captured();
    for (std::size_t phase = 0; phase < in_use_->phases().size(); ++phase) {
      const kernels::Round<T> round{arrays_.slots(), steps, in_use_->phases()[phase].stages,
                                    arrays_.timetable().row_of(step_), checks_};
      if (replays) {
        const RoundGraphs::Key key{steps, phase, {round.arrays.begin(), round.arrays.end()}};
        graphs_.run(key, in_use_->of(phase), backend_->stream(), [&] { take(phase, round); });
      } else {
        take(phase, round);
      }
      arrays_.rotate(steps, round.stages);
    }
    step_ += steps;
  }

  void plan_check(int step) override { checks_.push_back({step, std::vector<Change>(arrays_.fields())}); }

  std::vector<std::vector<FieldChange>> take_checks() override {
    std::vector<std::vector<FieldChange>> by_check(checks_.size());
    std::vector<Change> changes;  // One reduction serves all.
    for (kernels::Check& check : std::exchange(checks_, {})) {
      for (std::size_t field = 0; field < arrays_.fields(); ++field) {
        Change& change = changes.emplace_back(check.changes[field]);
        if (on_gpu_ || implicit_) {
          change.add([&](Summand summand, int /*least_top*/) { return local_sum(summand, field); });
        }
      }
    }
    add_up(std::span(changes));

    for (std::size_t n = 0; n < changes.size(); ++n) {
      const double norm = root_of([&](double scale) { return changes[n].at_scale(scale); });
      by_check[n / arrays_.fields()].push_back({norm, changes[n].field_is_finite});
    }
    return by_check;
  }

  [[nodiscard]] bool checks_within_rounds() const override { return !on_gpu_; }

  // A GPU that has no room says so, and may not give back what was freed: so the old stays until the new stands. A
  // host overcommits and then kills: so there the old goes first.
  void adopt(const Strategy& strategy) override {
    if (on_gpu_ || !in_use_) return replace_with(strategy);
    if (!in_use_->serve(strategy)) retire_exchange();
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
  [[nodiscard]] const Exchange& exchange() const override {
    return implicit_ ? implicit_->finest_exchange() : in_use_->of(0);
  }
  [[nodiscard]] Counters counters() const override { return in_use_->counters(); }

  [[nodiscard]] GraphUse graph_use() const override {
    if (!strategy_.graph) return GraphUse::not_asked;
    if (graphs_.any_ran()) return GraphUse::ran;
    if (!in_use_->can_be_captured()) return GraphUse::needs_host;
    return steps_differ_ ? GraphUse::steps_differ : GraphUse::no_round_repeated;
  }

  void initialise() override {
    resume_at(0);
    job_.together([&] {
      for (std::size_t field = 0; field < arrays_.fields(); ++field) {
        evaluate_into(arrays_.store(), scheme().layout, current(field), scheme().layout.block,
                      {problem_.fields[field].initial}, problem_.mesh);
      }
    });
    if (scheme().stencil.has_two_levels()) start_leapfrog();
  }

  void resume_at(Index step) override {
    step_ = step;
    arrays_.timetable().start_at(step);
  }

  void exchange_ghosts() override {
    const Watchdog::Watch watch(watchdog_, Call::exchange);
    in_use_->start(0, backend_->stream()).wait();
  }

  void watch_iterations(IterationObserver observer) override { observer_ = std::move(observer); }
  [[nodiscard]] const std::vector<SolveRecord>& solves() const override { return solves_; }
  [[nodiscard]] std::vector<LevelCost> level_costs() const override {
    return implicit_ ? implicit_->work().costs : std::vector<LevelCost>{};
  }

  std::vector<Integral> integrals() override {
    if (problem_.integrals.empty()) return {};
    const Watchdog::Watch watch(watchdog_, Call::reduction);
    in_use_->run_for_integrals(backend_->stream());
    return integrals_of(job_, problem_, arrays_.store().threads(), views().current, step_);
  }

  void extend(Traces& traces, Index since) override {
    if (problem_.receivers.empty()) return;
    finish();
    const Watchdog::Watch watch(watchdog_, Call::reduction);
    gather_traces(job_, problem_, arrays_.timetable().take_traces(step_), step_ - since, traces);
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
      if (implicit_) all.before_solve.push_back(view_of(field, &Arrays<T>::predecessor));
    }
    return all;
  }

  void finish() override { waiting_backend().finish(); }

  LoopSeconds seconds() override {
    double compute = waiting_backend().finish();
    for (const LevelCost& level : level_costs()) compute += level.stencil;
    const Counters counters = in_use_->counters();
    return {earlier_.compute + compute, earlier_.pack + counters.pack_seconds, earlier_.wait + counters.wait_seconds};
  }

 private:
  [[nodiscard]] const kernels::Scheme<T>& scheme() const { return arrays_.scheme(); }
  [[nodiscard]] T* current(std::size_t field) const { return arrays_.current(field).data; }

  /// For the back end's calls that wait for the device. They have no deadline, and it may be waiting for other ranks.
  kernels::Backend<T>& waiting_backend() {
    in_use_->finish();
    return *backend_;
  }

  FieldView view_of(std::size_t field, View<T> (Arrays<T>::*level)(std::size_t) const) {
    const auto array = [this, field, level] { return (arrays_.*level)(field); };
    return {problem_.fields[field].name,
            [this, array](const View<double>& host) {
              finish();
              arrays_.store().read_doubles(array(), host);
            },
            [this, array](const View<double>& host) { arrays_.store().write_doubles(array(), host); },
            [this, array] { return total(waiting_backend().fingerprint(array().data)).checksum; }};
  }

  BinnedSum local_sum(Summand summand, std::size_t field) {
    return waiting_backend().sum(summand, current(field), arrays_.predecessor(field).data);
  }

  ScaledSum sum_of(Summand::Kind kind, std::size_t field) {
    return [this, kind, field](double scale) { return total(local_sum({kind, scale}, field)); };
  }

  /// Changes nothing if it fails.
  void replace_with(const Strategy& strategy) {
    if (in_use_) in_use_->finish();
    std::unique_ptr<kernels::Backend<T>> backend;
    job_.together([&] {
      if (backend_ && strategy.tuning == strategy_.tuning) return;
      backend = backend_for(strategy.tuning);
    });
    const std::shared_ptr<RoundExchanges<T>> made = exchanges_for(strategy);
    retire_exchange();
    in_use_ = made;
    if (implicit_) implicit_->work().exchanges = made->of_a_solve();
    earlier_.pack -= counters().pack_seconds;  // It may have been used before.
    earlier_.wait -= counters().wait_seconds;
    if (backend) {
      retire_backend();
      backend_ = std::move(backend);
    }
    strategy_ = strategy;
    gpu_waits_for_ranks_ = detail::is_in_stream(strategy.exchange.method);
  }

  [[nodiscard]] std::unique_ptr<kernels::Backend<T>> backend_for(const kernels::Tuning& tuning) const {
    if (problem_.program) {
      return (on_gpu_ ? kernels::make_cuda_system_backend<T> : kernels::make_cpu_system_backend<T>)(scheme(), tuning);
    }
    return (on_gpu_ ? kernels::make_cuda_backend<T> : kernels::make_cpu_backend<T>)(scheme(), tuning);
  }

  std::shared_ptr<RoundExchanges<T>> exchanges_for(const Strategy& strategy) {
    for (const std::shared_ptr<RoundExchanges<T>>& made : {in_use_, held_}) {
      if (made && made->serve(strategy)) return made;
    }
    return std::make_shared<RoundExchanges<T>>(
        job_, watchdog_, problem_, arrays_, strategy,
        implicit_ ? std::span(implicit_->work().planned) : std::span<std::vector<DistributedField>>());
  }

  void retire_exchange() {
    if (!in_use_) return;
    in_use_->finish();
    graphs_.clear();
    earlier_.pack += counters().pack_seconds;
    earlier_.wait += counters().wait_seconds;
    in_use_.reset();
  }

  void retire_backend() {
    if (backend_) earlier_.compute += backend_->finish();
    backend_.reset();
  }

  void prepare_rows(int steps) {
    if (arrays_.timetable().holds(step_, steps)) return;
    finish();
    const Watchdog::Watch watch(watchdog_, Call::reduction);
    job_.together([&] { arrays_.timetable().turn_to(step_, steps); });
  }

  void take(std::size_t phase, const kernels::Round<T>& round) {
    Pending pending = watched([&] { return in_use_->start(phase, backend_->stream()); });
    const Box early = strategy_.overlap ? in_use_->interior(phase) : Box{};
    if (!early.empty()) backend_->advance(round, {early}, [&] { watched([&] { pending.progress(); }); });
    watched([&] { pending.wait(); });
    backend_->advance(round, {scheme().layout.block, early}, {});
  }

  void solve() {
    solves_.clear();
    for (std::size_t field = 0; field < arrays_.fields(); ++field) {
      finish();
      solves_.push_back(implicit_->solve(field, step_, current(field), arrays_.predecessor(field).data, observer_));
      backend_->visit_points(current(field), field, arrays_.timetable().row_of(step_));
    }
    ++step_;
  }

  void start_leapfrog() {
    make_levels_equal(arrays_);
    job_.rest_until_all_arrive();
    prepare_rows(1);
    take(0, {.arrays = arrays_.slots(), .visits_points = false});
    const LoopSeconds so_far = seconds();  // Also waits for the device.
    earlier_ = {earlier_.compute - so_far.compute, earlier_.pack - so_far.pack, earlier_.wait - so_far.wait};
    job_.together([&] { set_level_before_the_first(arrays_, problem_); });
  }

  template <class Work>
  auto watched(Work part_of_an_exchange) {
    const Watchdog::Watch watch(watchdog_, Call::exchange);
    return part_of_an_exchange();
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
  bool steps_differ_ = problem_.steps_differ();
  Arrays<T> arrays_;
  std::optional<ImplicitStep<T>> implicit_;
  IterationObserver observer_ = [](Index, double) {};
  std::vector<SolveRecord> solves_;
  Index step_ = 0;
  std::vector<kernels::Check> checks_;  ///< For the advance at hand.
  Strategy strategy_;
  std::unique_ptr<kernels::Backend<T>> backend_;
  std::shared_ptr<RoundExchanges<T>> in_use_;
  std::shared_ptr<RoundExchanges<T>> held_;
  RoundGraphs graphs_;
  bool gpu_waits_for_ranks_ = false;
  LoopSeconds earlier_;  ///< Under earlier strategies.
};

template <class T>
std::unique_ptr<Solver> make_typed_solver(const Job& job, Watchdog& watchdog, const Problem& problem,
                                          const Resources& resources, const Strategy& strategy) {
  std::unique_ptr<TypedSolver<T>> solver;
  job.together([&] { solver = std::make_unique<TypedSolver<T>>(job, watchdog, problem, resources, strategy.deepest); });
  if (problem.solver) solver->prepare_solves(resources, strategy.tuning);
  solver->adopt(strategy);
  return solver;
}

}  // namespace

std::unique_ptr<Solver> make_solver(const Job& job, Watchdog& watchdog, const Problem& problem,
                                    const Resources& resources, const Strategy& strategy) {
  return (problem.precision == Precision::single
              ? make_typed_solver<float>
              : make_typed_solver<double>)(job, watchdog, problem, resources, strategy);
}

}  // namespace halox::app
