// A system on the CPU: its compiled stages, or else the evaluator, in the same tiles as the built-in stencils.
#include <optional>

#include "kernels/stencil/cpu/row_evaluator.hpp"
#include "kernels/stencil/cpu/stage_library.hpp"
#include "kernels/stencil/cpu/tiled_backend.hpp"
#include "kernels/stencil/system_round.hpp"

namespace halox::kernels {
namespace {

constexpr Index bundle = 2;  // A compiled stage updates one or two planes at once.

template <class T>
class CpuSystemBackend final : public TiledBackend<T> {
 public:
  CpuSystemBackend(const Scheme<T>& scheme, const Tuning& tuning)
      : TiledBackend<T>(scheme, tuning), old_values_(tuning.threads) {
    if (tuning.code) library_.emplace(*tuning.code);
    for (int n = 0; n < std::ssize(system_.stages); ++n) {
      if (system_.stages[n].outputs.empty()) {
        compiled_.push_back(nullptr);
      } else if (library_) {
        compiled_.push_back(reinterpret_cast<Kernel>(library_->kernel(n)));
      }
    }
    if (!library_) evaluators_.assign(tuning.threads, RowEvaluator<T>(system_, kernels_.row_operation));
  }

 private:
  using Kernel = void (*)(const portable::StageArguments<T>&, const portable::Rows&);
  using TiledBackend<T>::kernels_;
  using TiledBackend<T>::scheme_;
  using TiledBackend<T>::tuning_;

  void take_round(const Round<T>& round, const HollowBox& part, const Progress& progress) override {
    round_.plan(round);
    arguments_.resize(std::max(arguments_.size(), round_.sweeps().size()));
    for (std::size_t sweep = 0; sweep < round_.sweeps().size(); ++sweep) {
      round_.set_arguments(sweep, arguments_[sweep]);
      for (const FieldRead& read : round_.stage(sweep).reads) {
        if (read.has_ghosts()) this->fill_constant_ghosts(round_.before(sweep, read.field), read.field);
      }
    }
    const auto update = [this](std::size_t sweep, const Box& cells, int thread) { take_stage(sweep, cells, thread); };
    schedule_.run(round_.sweeps(), part, update, progress);
  }

  void take_stage(std::size_t sweep, const Box& cells, int thread) {
    for (const FieldRead& read : round_.stage(sweep).reads) {
      if (!read.has_ghosts()) continue;
      refill_boundaries(this->view(round_.before(sweep, read.field)), round_.geometry_of(read),
                        scheme_.boundaries[read.field].values, round_.row(sweep), cells);
    }
    Check* const check = this->check_of(round_.step(sweep), thread);
    const Box own = cells.intersect(scheme_.layout.block);
    if (check == nullptr || own.empty()) return update(sweep, cells, thread);
    for (const Box& ghosts : shell(cells, own)) update(sweep, ghosts, thread);
    for_each_patch(own, scheme_.layout.shape.row_pitch,
                   [&](const Box& box, const Patch& patch) { update_and_check(sweep, box, patch, *check, thread); });
  }

  /// A stage may work in place, so the values from before it are put aside, a patch at a time.
  void update_and_check(std::size_t sweep, const Box& box, const Patch& patch, Check& check, int thread) {
    const Stage& stage = round_.stage(sweep);
    const Index offset = scheme_.layout.shape.offset(box.lo);
    const auto put_aside = [&](int field, T* to) {
      for (Index row = 0; row < patch.rows * patch.row_pitch; row += patch.row_pitch) {
        std::copy_n(round_.before(sweep, field) + offset + row, patch.length, to + row);
      }
      return to;
    };
    const auto copy_of = [&](int field) { return round_.before(sweep, system_.copy_of(field)) + offset; };
    for (const int field : stage.saves) put_aside(field, copy_of(field));

    const Index span = (patch.rows - 1) * patch.row_pitch + patch.length;
    std::vector<T>& room = old_values_[thread];
    room.resize(std::max<std::size_t>(room.size(), span * stage.settles.size()));
    std::array<const T*, portable::most_fields> before{};
    for (T* next = room.data(); const int field : stage.settles) {
      before[field] = system_.fields[field].is_saved ? copy_of(field) : put_aside(field, next);
      next += span;
    }
    update(sweep, box, thread);
    for (const int field : stage.settles) {
      this->add_change(check.changes[field], round_.after(sweep, field) + offset, before[field], patch);
    }
  }

  void update(std::size_t sweep, const Box& cells, int thread) {
    const Stage& stage = round_.stage(sweep);
    if (!stage.outputs.empty() && library_) {
      compiled_[round_.stage_number(sweep)](arguments_[sweep], rows_of(sweep, cells));
    } else if (!stage.outputs.empty()) {
      evaluators_[thread].run(round_.stage_number(sweep), arguments_[sweep], rows_of(sweep, cells));
    }
    for (const int field : stage.settles) {
      this->visit_points(round_.after(sweep, field), field, round_.row(sweep), cells);
    }
  }

  [[nodiscard]] portable::Rows rows_of(std::size_t sweep, const Box& cells) const {
    const Index3& first = scheme_.layout.shape.box.lo;
    const auto& [lo, hi] = cells.shifted({-first[0], -first[1], -first[2]});
    const Index into_line = wrap(cells.lo[0] - scheme_.layout.block.lo[0], cache_line_bytes / sizeof(T));
    const bool prefetches = tuning_.streaming && round_.step(sweep) == 1;  // Later steps find their cells in the cache.
    return {{lo[0], lo[1], lo[2]},
            {hi[0], hi[1], hi[2]},
            lo[0] - into_line,
            prefetches ? this->to_next_row(schedule_, bundle) : 0};
  }

  const System& system_ = *scheme_.system;
  std::optional<StageLibrary> library_;
  std::vector<Kernel> compiled_;             ///< By stage.
  std::vector<RowEvaluator<T>> evaluators_;  ///< By thread.
  std::vector<std::vector<T>> old_values_;   ///< By thread.
  TileSchedule schedule_ = this->schedule_for(bundle);
  SystemRound<T> round_{scheme_};
  std::vector<portable::StageArguments<T>> arguments_;  ///< By sweep.
};

}  // namespace

template <class T>
std::unique_ptr<Backend<T>> make_cpu_system_backend(const Scheme<T>& scheme, const Tuning& tuning) {
  return std::make_unique<CpuSystemBackend<T>>(scheme, tuning);
}

template std::unique_ptr<Backend<float>> make_cpu_system_backend(const Scheme<float>&, const Tuning&);
template std::unique_ptr<Backend<double>> make_cpu_system_backend(const Scheme<double>&, const Tuning&);

}  // namespace halox::kernels
