// Runs stages without a compiler: one instruction at a time, on a piece of a row that stays in the cache.
#pragma once

#include "kernels/stage/cpu/vector_kernels.hpp"
#include "kernels/stage/formulas/arguments.hpp"
#include "kernels/stage/system.hpp"

namespace halox::kernels {

/// For one thread. The system is in sweep order, and must outlive it.
template <class T>
class RowEvaluator {
 public:
  RowEvaluator(const System& system, RowOperation<T> (*operation_named)(std::string_view)) : system_(&system) {
    for (const Stage& stage : system.stages) {
      std::vector<RowOperation<T>>& operations = operations_.emplace_back();
      for (const Instruction& instruction : stage.instructions) {
        operations.push_back(operation_named(instruction.operation));
      }
      values_.resize(std::max(values_.size(), stage.instructions.size()));
    }
    rows_.resize(values_.size());
  }

  void run(int number, const portable::StageArguments<T>& given, const portable::Rows& box) {
    const Stage& stage = system_->stages[number];
    for (std::size_t n = 0; n < stage.instructions.size(); ++n) {
      const Instruction& instruction = stage.instructions[n];
      if (instruction.kind == Instruction::Kind::uniform) rows_[n].cells.fill(given.uniforms[instruction.source]);
    }
    for (Index z = box.lo[2]; z < box.hi[2]; ++z) {
      for (Index y = box.lo[1]; y < box.hi[1]; ++y) {
        for (Index x = box.lo[0]; x < box.hi[0]; x += piece) {
          run_piece(number, given, {x, y, z}, std::min(box.hi[0] - x, piece));
        }
      }
    }
  }

 private:
  static constexpr Index piece = 1024 / sizeof(T);

  struct alignas(cache_line_bytes) Row {
    std::array<T, piece> cells;
  };

  void run_piece(int number, const portable::StageArguments<T>& given, const Index3& first, Index count) {
    const Stage& stage = system_->stages[number];
    const auto place = [&](const std::array<int, 3>& by, Index x_pitch, Index row_pitch, Index plane_pitch) {
      return (first[0] + by[0]) * x_pitch + (first[1] + by[1]) * row_pitch + (first[2] + by[2]) * plane_pitch;
    };
    for (std::size_t n = 0; n < stage.instructions.size(); ++n) {
      const auto& [kind, source, offset, name, operands] = stage.instructions[n];
      T* const row = rows_[n].cells.data();
      values_[n] = row;
      if (kind == Instruction::Kind::field) {
        values_[n] = given.arrays[stage.operand_of(source)] + place(offset, 1, given.row_pitch, given.plane_pitch);
      } else if (kind == Instruction::Kind::table) {
        const auto& [data, row_pitch, plane_pitch] = given.tables[source];
        if (system_->tables[source][0]) values_[n] = data + place(offset, 1, row_pitch, plane_pitch);
        if (!system_->tables[source][0]) std::fill_n(row, count, data[place(offset, 0, row_pitch, plane_pitch)]);
      } else if (kind != Instruction::Kind::uniform) {
        RowOperands<T> rows{};
        std::ranges::transform(operands, rows.begin(), [&](int operand) { return values_[operand]; });
        operations_[number][n](row, rows, count);
      }
    }
    for (const auto& [slot, value] : stage.outputs) {  // One output may overwrite a field that is another's value.
      T* const row = rows_[value].cells.data();
      if (values_[value] != row) std::copy_n(std::exchange(values_[value], row), count, row);
    }
    for (const auto& [slot, value] : stage.outputs) {
      std::copy_n(values_[value], count,
                  given.arrays[stage.operand_of(slot)] + place({}, 1, given.row_pitch, given.plane_pitch));
    }
  }

  const System* system_;
  std::vector<std::vector<RowOperation<T>>> operations_;  ///< By stage and instruction.
  std::vector<Row> rows_;
  std::vector<const T*> values_;  ///< Of each instruction: its row, or where it lies in an array.
};

}  // namespace halox::kernels
