#include "comm/exchange/fields.hpp"

#include <bit>

#include "comm/methods/registry.hpp"
#include "kernels/runtime/hash.hpp"

namespace halox::detail {
namespace {

void check_options(const Options& options) {
  if (options.method != "auto") method_named(options.method);
  if (!(options.timeout > 0)) throw UsageError("Options::timeout must be positive");
  if (options.threads < 1) throw UsageError("Options::threads must be at least 1");
}

/// The ranks must agree on these, or they would hang.
void check_count_and_options(MPI_Comm comm, std::size_t fields, const Options& options) {
  std::string mine = std::to_string(fields) + options.method;
  for (const int choice : {static_cast<int>(options.memory), static_cast<int>(options.buffers), +options.trial}) {
    mine += std::to_string(choice);
  }
  const std::string first = broadcast(comm, mine, 0);
  refuse_together(comm, [&] {
    check_options(options);
    if (fields == 0) throw UsageError("an exchange takes one field or more");
    if (mine == first) return;
    throw UsageError("rank " + std::to_string(rank_in(comm)) +
                     " gives another count of fields or other options than rank 0");
  });
}

ShortLists::Identity identity_of(const Field& field) {
  const std::span<const Field> arrays = arrays_in(field);
  if (arrays.empty()) return {};
  const Field& first = arrays.front();
  std::uint64_t shape = arrays.size();
  for (const Index3& part : {first.shape.box.lo, first.shape.box.hi, first.shape.strides()}) {
    for (const Index value : part) shape = kernels::mix(shape ^ value);
  }
  for (int axis = 0; axis < most_array_axes; ++axis) {
    shape = kernels::mix(kernels::mix(shape ^ first.axes.extents[axis]) ^ first.axes.strides[axis]);
  }
  return {std::bit_cast<std::uintptr_t>(first.data), shape};
}

}  // namespace

FieldSet::FieldSet(MPI_Comm comm, std::span<const FieldSetup> setups, const Options& options) {
  check_count_and_options(comm, setups.size(), options);
  planned_ = plan_fields(comm, setups);
  std::vector<ShortLists::Identity> identities;
  for (std::size_t n = 0; n < setups.size(); ++n) {
    const std::span<const Field> arrays = arrays_in(*setups[n].field);
    const bool has_signs = std::ranges::any_of(planned_[n].plan->lists, &EntryList::negates);
    expected_.push_back(
        {setups[n].title, {arrays.begin(), arrays.end()}, setups[n].field->blocks != nullptr, has_signs});
    for (const Field& array : arrays) arrays_.pointers.push_back(array.data);
    identities.push_back(identity_of(*setups[n].field));
  }
  short_lists_ = {comm, identities};
  const std::vector<bool> shares = fields_that_share_memory(planned_, arrays_.pointers, {});
  for (std::size_t n = 0; n < planned_.size(); ++n) planned_[n].shares_memory = shares[n];
}

const Arrays& FieldSet::match(std::span<const Field> given, Direction direction, kernels::Device& device) {
  if (given.empty() || given.size() > expected_.size()) {
    throw UsageError("this exchange was made for " + std::to_string(expected_.size()) + " fields, not " +
                     std::to_string(given.size()));
  }
  const bool is_short = given.size() < expected_.size();
  const bool is_subset = is_short || std::ranges::any_of(given, &Field::is_absent);
  arrays_.left_out.assign(is_subset ? expected_.size() : 0, true);
  for (std::size_t position = 0; position < given.size(); ++position) {
    if (!is_short && given[position].is_absent()) continue;
    const std::size_t field = is_short ? short_lists_.field_of(identity_of(given[position]), position) : position;
    take(field, given[position], direction, device);
    if (is_subset) arrays_.left_out[field] = false;
  }
  if (direction != Direction::forward && expected_.size() > 1) refuse_newly_shared_memory();
  return arrays_;
}

// The additions of such fields would meet in one launch, where a GPU would lose some.
void FieldSet::refuse_newly_shared_memory() const {
  const std::vector<bool> shares = fields_that_share_memory(planned_, arrays_.pointers, arrays_.left_out);
  for (std::size_t n = 0; n < planned_.size(); ++n) {
    if (!shares[n] || planned_[n].shares_memory) continue;
    throw UsageError(expected_[n].title.text +
                     " shares memory with another field, and did not when this exchange was " +
                     "made; for accumulate, make the exchange with arrays that overlap as these do");
  }
}

void FieldSet::take(std::size_t field, const Field& given, Direction direction, kernels::Device& device) {
  Expected& expected = expected_[field];
  const PlannedField& planned = planned_[field];
  const std::span<const Field> arrays = arrays_in(given);
  if (arrays.size() != expected.arrays.size()) {
    throw UsageError("this exchange was made for " + std::to_string(expected.arrays.size()) + " arrays of " +
                     expected.title.text + " on this rank, not " + std::to_string(arrays.size()));
  }
  if (expected.has_blocks && !given.blocks) {
    throw UsageError(expected.title.text +
                     " is one of blocks; give its arrays as Field::of_blocks(), even if there is one");
  }
  const bool adds = direction != Direction::forward;
  if (adds && planned.number == Field::Number::none && planned.has_elements) {
    throw UsageError("accumulate cannot add the elements of " + expected.title.text +
                     "; it takes integers, and real or complex numbers in single or double precision");
  }
  for (std::size_t n = 0; n < arrays.size(); ++n) {
    const auto refuse = [&](const char* fault) {
      const std::string block = "block " + std::to_string(n + expected.title.first_index) + " of ";
      throw UsageError((arrays.size() > 1 ? block : "") + expected.title.text + fault);
    };
    const auto& [array, first] = std::tie(arrays[n], expected.arrays[n]);
    const bool is_touched = !planned.arrays[n].empty();
    if (is_touched && array.data == nullptr) refuse(" has a null pointer");
    if (array.shape != first.shape || array.axes != first.axes || array.element_bytes != first.element_bytes) {
      refuse(" differs in shape or element size from the one that this exchange was made for");
    }
    if ((adds || expected.has_signs) && array.number != first.number) {
      refuse(" has another element type than the one that this exchange was made for");
    }
    if (is_touched && !expected.was_reached && !device.can_reach(array.data)) {
      refuse(
          " is not in the memory that Options::memory names; set that to Memory::device for arrays on the GPU that was "
          "current when the exchange was made, and to Memory::host for arrays on the host");
    }
    arrays_.pointers[planned.first_array + n] = array.data;
  }
  expected.was_reached = true;
}

const FieldPlan& FieldSet::plan_with(int field, int block) const {
  if (field < 0 || field >= std::ssize(planned_)) {
    throw UsageError("there is no field " + std::to_string(field) + " among " + std::to_string(planned_.size()));
  }
  const FieldPlan& plan = *planned_[field].plan;
  if (block >= 0 && block < std::ssize(plan.blocks)) return plan;
  const FieldTitle& title = expected_[field].title;
  if (plan.on_grid.empty()) throw UsageError(title.text + " is an index list, and so has no interior and no rim");
  throw UsageError(title.text + " has " + std::to_string(plan.blocks.size()) + " blocks on this rank, so no block " +
                   std::to_string(block + title.first_index));
}

}  // namespace halox::detail
