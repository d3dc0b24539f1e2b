// A system on one rank with plain loops: each stage fills all ghosts, and writes to new arrays.
#pragma once

#include "app/common/chunks.hpp"
#include "app/validate/plain_grid.hpp"
#include "kernels/stage/cpu/vector_kernels.hpp"

namespace halox::app {

template <class T>
class PlainSystem {
 public:
  explicit PlainSystem(const Problem& problem)
      : problem_(problem), program_(*problem.program), grid_(problem.mesh, static_cast<int>(problem.radius())) {
    for (const FieldSettings& field : problem.fields) fields_.push_back(grid_.sample({field.initial}));
    for (const Formula& table : program_.tables) tables_.push_back(grid_.sample({table}, /*with_ghosts=*/true));
  }

  void step(Index number) {
    const double time = problem_.time_at(number);
    uniforms_.clear();
    for (const Formula& uniform : program_.uniforms) {
      uniforms_.push_back(static_cast<T>(Evaluator(uniform, grid_.mesh, time).at({})));
    }
    for (const kernels::Stage& stage : program_.system.stages) {
      for (std::size_t field = 0; field < fields_.size(); ++field) {
        grid_.fill_ghosts(problem_.boundary_of(field), time, fields_[field]);
      }
      take(stage);
    }
    for (std::size_t field = 0; field < fields_.size(); ++field) {
      grid_.add_sources(problem_, field, number, fields_[field]);
    }
  }

  [[nodiscard]] double value(std::size_t field, const Index3& cell) const {
    return fields_[field][grid_.place_of(cell)];
  }

 private:
  static constexpr Index longest_row = 256;

  void take(const kernels::Stage& stage) {
    std::vector<std::vector<T>> results(stage.assignments.size(), std::vector<T>(grid_.size()));
    std::vector<std::vector<T>> values(stage.instructions.size(), std::vector<T>(longest_row));
    for_each_tile(grid_.inside, {longest_row, 1, 1}, [&](const Box& row) {
      for (std::size_t n = 0; n < values.size(); ++n) compute(stage.instructions[n], row, values, values[n].data());
      for (std::size_t n = 0; n < results.size(); ++n) {
        std::copy_n(values[stage.assignments[n].value].begin(), row.extent(0), &results[n][grid_.place_of(row.lo)]);
      }
    });
    for (std::size_t n = 0; n < results.size(); ++n) fields_[stage.assignments[n].target].swap(results[n]);
  }

  void compute(const kernels::Instruction& instruction, const Box& row, const std::vector<std::vector<T>>& values,
               T* result) const {
    using Kind = kernels::Instruction::Kind;
    const auto& [kind, source, offset, operation, operands] = instruction;
    const Index there = grid_.place_of(row.shifted({offset[0], offset[1], offset[2]}).lo);
    if (kind == Kind::uniform) {
      std::fill_n(result, row.extent(0), uniforms_[source]);
    } else if (kind == Kind::field || kind == Kind::table) {
      std::copy_n(&(kind == Kind::field ? fields_ : tables_)[source][there], row.extent(0), result);
    } else {
      kernels::RowOperands<T> rows{};
      std::ranges::transform(operands, rows.begin(), [&](int operand) { return values[operand].data(); });
      kernels_.row_operation(operation)(result, rows, row.extent(0));
    }
  }

  const Problem& problem_;
  const SystemProgram& program_;
  PlainGrid<T> grid_;
  kernels::VectorKernels<T> kernels_ = kernels::vector_kernels<T>("");
  std::vector<std::vector<T>> fields_;
  std::vector<std::vector<T>> tables_;
  std::vector<T> uniforms_;
};

}  // namespace halox::app
