// The fields that an exchange was made for, their plans, and the checks on what callers give it.
#pragma once

#include "comm/exchange/short_lists.hpp"
#include "comm/plan/packing.hpp"
#include "halox/options.hpp"

namespace halox::detail {

/// What a constructor was given for one field.
struct FieldSetup {
  Field field;
  const Decomposition* decomposition;
  const Halo* halo;
  std::string name{};
};

/// "field 1 (vx)"
std::string field_title(std::size_t number, const std::string& name);

class FieldSet {
 public:
  /// Collective. Throws UsageError on all ranks if any rank has a fault in these or in `options`.
  FieldSet(MPI_Comm comm, std::span<const FieldSetup> setups, const Options& options);

  /// The arrays of one call, each in its field's place and with the others absent, until the next call.
  std::span<const Field> match(std::span<const Field> given, kernels::Device& device);
  /// Throws UsageError unless those can be added.
  void require_numbers(std::span<const Field> matched) const;

  [[nodiscard]] std::span<const Field> all() const { return expected_; }
  [[nodiscard]] std::span<const SharedPlan> plans() const { return plans_; }
  [[nodiscard]] const Box& interior(int field) const { return plans_[checked(field)]->interior; }
  [[nodiscard]] const std::vector<Box>& rim(int field) const { return rims_[checked(field)]; }

 private:
  void add(MPI_Comm comm, std::span<const FieldSetup> setups);
  void check_array(std::size_t n, const Field& array, kernels::Device& device);
  [[nodiscard]] std::size_t checked(int field) const;

  std::vector<Field> expected_;
  std::vector<std::string> titles_;
  std::vector<SharedPlan> plans_;
  std::vector<std::vector<Box>> rims_;
  ShortLists short_lists_;

  std::vector<Field> matched_;
  std::vector<bool> was_reached_;
};

}  // namespace halox::detail
