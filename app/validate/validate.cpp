#include "app/validate/validate.hpp"

#include <fmt/format.h>

#include "app/chunks.hpp"
#include "app/solver/sampler.hpp"
#include "app/storage/field_file.hpp"
#include "app/storage/names.hpp"
#include "app/validate/field_comparison.hpp"
#include "app/validate/serial.hpp"
#include "app/validate/summary_comparison.hpp"

namespace halox::app {
namespace {

using detail::check;

void compare_with_formula(FieldComparison comparison, const Run& run, const Formula& exact, double time,
                          Validation& validation) {
  try {
    run.job.together([&] {
      Sampler sampler(exact, run.problem.mesh, run.resources.threads, time);
      for_each_chunk(run.problem.decomposition.block(run.job.rank()),
                     [&](const Box& chunk) { comparison.add(chunk, sampler.at_centres(chunk).table()); });
    });
    comparison.conclude("the exact formula", validation);
  } catch (const Failure& failure) {
    if (failure.status != Status::bad_input) throw;
    validation.failed.emplace_back(failure.what());  // A formula that is not finite must not cost the run its report.
  }
}

void compare_with_snapshot(FieldComparison comparison, const Run& run, std::size_t field, Index steps,
                           Validation& validation) {
  const std::filesystem::path& path = run.settings.validate.snapshot->first;
  const std::string dataset = stored_name(run.settings.fields[field].name);
  bool is_there = false;
  auto its_step = static_cast<double>(steps);
  run.job.together([&] {
    const FieldFileReader file(path);
    is_there = std::ranges::count(file.datasets(), dataset) > 0;
    its_step = file.number("step").value_or(its_step);
    for_each_chunk(is_there ? run.problem.decomposition.block(run.job.rank()) : Box{}, [&](const Box& chunk) {
      Samples expected{chunk, std::vector<double>(chunk.volume())};
      file.read(dataset, {expected.values.data(), ArrayShape::dense(chunk)});
      comparison.add(chunk, expected.table());
    });
  });
  if (is_there) comparison.conclude(path.string(), validation);
  if (field == 0 && its_step != static_cast<double>(steps)) {
    validation.failed.push_back(fmt::format("steps is {} and the reference has {}", steps, its_step));
  }
}

/// The leader recomputes the field, and hands each rank its block in chunks.
void compare_with_serial(FieldComparison comparison, const Run& run, std::size_t field, Index steps,
                         Validation& validation) {
  const Job& job = run.job;
  CellValues serial;
  if (job.leads()) serial = recompute_serially(run.settings, run.problem, field, steps);
  job.rest_until_all_arrive();

  for (int owner = 0; owner < job.ranks(); ++owner) {
    if (!job.leads() && owner != job.rank()) continue;
    for_each_chunk(run.problem.decomposition.block(owner), [&](const Box& chunk) {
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
  comparison.conclude("the serial recomputation", validation);
}

}  // namespace

Validation validate(const Run& run, Solver& solver, const Results& results) {
  const ValidateSettings& wanted = run.settings.validate;
  const auto comparison_of = [&](std::size_t field) {
    return FieldComparison(run, solver, field, wanted.tolerance * results.fields[field].magnitude());
  };
  Validation validation;
  if (wanted.reference) compare_with_summary(run.settings, run.problem, *wanted.reference, results, validation);
  for (const auto& [field, exact] : wanted.exact) {
    compare_with_formula(comparison_of(field), run, exact, run.problem.time_at(results.course.step), validation);
  }
  for (std::size_t field = 0; wanted.snapshot && field < results.fields.size(); ++field) {
    compare_with_snapshot(comparison_of(field), run, field, results.course.step, validation);
  }
  for (std::size_t field = 0; wanted.serial && field < results.fields.size(); ++field) {
    compare_with_serial(comparison_of(field), run, field, results.course.step, validation);
  }
  return validation;
}

}  // namespace halox::app
