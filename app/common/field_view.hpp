// Fields as output and validation see them: doubles on the host, wherever they live and whatever their precision.
#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "halox/view.hpp"

namespace halox::app {

using CellVisitor = std::function<void(const View<double>&)>;

/// This rank's block of one field. It follows the field from step to step.
struct FieldView {
  std::string name;
  CellVisitor read;                         ///< Fills a host array with a part of the block.
  CellVisitor write;                        ///< Sets a part of the block from one.
  std::function<std::uint64_t()> checksum;  ///< Of the whole grid. Collective.
  std::function<Field()> on_gpu{};          ///< The array itself, with no wait for the steps. Empty on the CPU.
};

struct FieldViews {
  std::vector<FieldView> current{};
  std::vector<FieldView> previous{};      ///< One step earlier, for a scheme that needs that too.
  std::vector<FieldView> before_solve{};  ///< One step earlier, in an implicit run.
  std::function<Stream()> stream{};       ///< That the steps are enqueued in. Empty on the CPU.
};

}  // namespace halox::app
