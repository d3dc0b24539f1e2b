// The fields that an exchange was made for, and the checks on the arrays of each call.
#pragma once

#include "comm/exchange/field_setup.hpp"
#include "comm/exchange/short_lists.hpp"
#include "comm/plan/packing.hpp"
#include "halox/options.hpp"

namespace halox::detail {

enum class Direction { forward, reverse, reverse_and_clear };

/// The arrays of one call.
struct Arrays {
  std::vector<std::byte*> pointers;  ///< Numbered as in the packing.
  std::vector<bool> left_out;        ///< By field. It is empty if all take part.
};

class FieldSet {
 public:
  /// Collective. Throws UsageError on all ranks if any rank has a fault in these or in `options`.
  FieldSet(MPI_Comm comm, std::span<const FieldSetup> setups, const Options& options);

  /// Throws UsageError unless they are as those that the exchange was made for. The result lasts until the next call.
  const Arrays& match(std::span<const Field> given, Direction direction, kernels::Device& device);

  [[nodiscard]] std::span<const PlannedField> planned() const { return planned_; }
  [[nodiscard]] const Box& interior(int field, int block) const { return plan_with(field, block).interiors[block]; }
  [[nodiscard]] const std::vector<Box>& rim(int field, int block) const { return plan_with(field, block).rims[block]; }

 private:
  struct Expected {
    FieldTitle title;
    std::vector<Field> arrays;
    bool has_blocks = false;
    bool has_signs = false;
    bool was_reached = false;
  };

  void take(std::size_t field, const Field& given, Direction direction, kernels::Device& device);
  void refuse_newly_shared_memory() const;
  [[nodiscard]] const FieldPlan& plan_with(int field, int block) const;

  std::vector<PlannedField> planned_;
  std::vector<Expected> expected_;
  ShortLists short_lists_;
  Arrays arrays_;
};

}  // namespace halox::detail
