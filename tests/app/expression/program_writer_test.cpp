#include "app/expression/program_writer.hpp"

#include <gtest/gtest.h>

namespace halox::tests {
namespace {

// A program knows an array by the address of the cell (0, 0, 0), which two arrays with other pitches may share.
TEST(ProgramWriter, TellsArraysApartThatShareTheirOrigin) {
  std::vector<double> memory(64);
  const View<double> first{memory.data(), ArrayShape::dense({{0, 0, 0}, {4, 2, 1}})};
  const View<double> second{memory.data() + 8, ArrayShape::dense({{0, 1, 0}, {8, 2, 1}})};
  const app::Mesh mesh{};
  app::ProgramWriter writer(mesh);
  writer.operation(kernels::Opcode::add, {writer.read(first), writer.read(second)});

  const kernels::CellProgram program = writer.program().value_or(kernels::CellProgram{});
  EXPECT_EQ(program.arrays[0].data, program.arrays[1].data);
  EXPECT_EQ(program.arrays[0].row_pitch + program.arrays[1].row_pitch, 4 + 8);
}

}  // namespace
}  // namespace halox::tests
