#include "app/validate/validate.hpp"

#include <fmt/format.h>

#include "app/common/chunks.hpp"
#include "app/model/gpu_formulas.hpp"
#include "app/model/sampler.hpp"
#include "app/model/solve_accuracy.hpp"
#include "app/validate/field_comparison.hpp"
#include "app/validate/summary_comparison.hpp"

namespace halox::app {
namespace {

using detail::check;

constexpr const char* exact_formula = "the exact formula";

/// Infinite where the GPU cannot tell.
double largest_error_on_gpu(const Job& job, const Mesh& mesh, const Box& block, const FieldView& field,
                            const Formula& exact, double time) {
  std::optional<kernels::Extremes> errors;
  job.together([&] {
    errors = GpuFormulas(mesh, block).extremes(block, [&](ProgramWriter& writer) {
      writer.operation(kernels::Opcode::subtract, {writer.read(field.on_gpu()), writer.formula(exact, {time})});
    });
  });
  const double infinity = std::numeric_limits<double>::infinity();
  return detail::max_over(job.world(), errors ? std::max(std::abs(errors->least), std::abs(errors->most)) : infinity);
}

void compare_with_formula(FieldComparison comparison, const Job& job, const Box& block, Sampler exact,
                          Validation& validation) {
  try {
    job.together([&] {
      for_each_chunk(block, [&](const Box& chunk) { comparison.add(chunk, exact.at_centres(chunk).table()); });
    });
    comparison.conclude(exact_formula, validation);
  } catch (const Failure& failure) {
    if (failure.status != Status::bad_input) throw;
    validation.failed.emplace_back(failure.what());  // A formula that is not finite must not cost the run its report.
  }
}

void compare_with_stored(FieldComparison comparison, const Job& job, const Box& block, const CellVisitor& read,
                         const std::string& source, Validation& validation) {
  job.together([&] {
    for_each_chunk(block, [&](const Box& chunk) {
      Samples expected{chunk, std::vector<double>(chunk.volume())};
      read({expected.values.data(), ArrayShape::dense(chunk)});
      comparison.add(chunk, expected.table());
    });
  });
  comparison.conclude(source, validation);
}

/// The leader has recomputed the field, and hands each rank its block in chunks.
void compare_with_serial(FieldComparison comparison, const Job& job, const Problem& problem, const CellValues& serial,
                         const std::string& source, Validation& validation) {
  job.sleeping_barrier();

  for (int owner = 0; owner < job.ranks(); ++owner) {
    if (!job.leads() && owner != job.rank()) continue;
    for_each_chunk(problem.decomposition.block(owner), [&](const Box& chunk) {
      Samples expected{chunk, {}};
      if (job.leads()) for_each_cell(chunk, [&](const Index3& cell) { expected.values.push_back(serial(cell)); });
      expected.values.resize(chunk.volume());
      const int count = static_cast<int>(chunk.volume());
      if (owner != job.rank()) {
        check(MPI_Send(expected.values.data(), count, MPI_DOUBLE, owner, 0, job.world()), "MPI_Send");
        return;
      }
      if (!job.leads()) {
        check(MPI_Recv(expected.values.data(), count, MPI_DOUBLE, 0, 0, job.world(), MPI_STATUS_IGNORE), "MPI_Recv");
      }
      comparison.add(chunk, expected.table());
    });
  }
  comparison.conclude(source, validation);
}

}  // namespace

Validation validate(const Job& job, const Problem& problem, const ValidateSettings& wanted, const Results& results,
                    const std::vector<FieldView>& fields, const StoredFields& snapshot, const Recomputed& serial) {
  const Index step = results.state.step;
  const Box block = problem.decomposition.block(job.rank());
  const auto comparison_of = [&](std::size_t field) {
    return FieldComparison(job, problem, fields[field], wanted.tolerance * results.fields[field].magnitude());
  };
  Validation validation;
  if (wanted.reference) compare_with_summary(problem, *wanted.reference, wanted.tolerance, results, validation);
  for (const auto& [field, exact] : wanted.exact) {
    const FieldComparison comparison = comparison_of(field);
    const double time = problem.time_at(step);
    // Unless the GPU finds all well, the host looks at every cell, to say where the bad ones lie.
    if (fields[field].on_gpu) {
      const double error = largest_error_on_gpu(job, problem.mesh, block, fields[field], exact, time);
      if (std::isfinite(error) && comparison.passes_with(error, exact_formula, validation)) continue;
    }
    const Sampler sampler(exact, problem.mesh, results.strategy.tuning.threads, time);
    compare_with_formula(comparison, job, block, sampler, validation);
  }
  for (std::size_t field = 0; field < fields.size(); ++field) {
    if (const auto stored = snapshot.read.find(fields[field].name); stored != snapshot.read.end()) {
      compare_with_stored(comparison_of(field), job, block, stored->second, snapshot.source, validation);
    }
  }
  if (snapshot.step && snapshot.step != static_cast<double>(step)) {
    validation.failed.push_back(fmt::format("steps is {} and the reference has {}", step, *snapshot.step));
  }
  for (std::size_t field = 0; wanted.serial && field < fields.size(); ++field) {
    const auto values_in = [&](const SerialFields& all) { return all ? all(field) : CellValues{}; };
    compare_with_serial(comparison_of(field), job, problem, values_in(serial.fields), "the serial recomputation",
                        validation);
    if (!problem.solver) continue;
    const FieldSummary& found = results.fields[field];
    const AllowedError of_solves(problem, found.min, found.max);
    const double rounding = 16 * std::sqrt(static_cast<double>(step)) * of_solves.of_rounding;
    const double allowed =
        std::max({wanted.tolerance * found.magnitude(), of_solves.of_range, rounding, of_solves.of_rounding});
    compare_with_serial({job, problem, fields[field], allowed}, job, problem, values_in(serial.solution),
                        "an independent solve", validation);
  }
  return validation;
}

}  // namespace halox::app
