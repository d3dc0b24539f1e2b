#include "comm/exchange/fields.hpp"

#include "comm/methods/registry.hpp"
#include "comm/plan/dimensions.hpp"
#include "kernels/runtime/hash.hpp"

namespace halox::detail {
namespace {

constexpr std::size_t most_fields = kernels::max_arrays_per_copy - 2;  // Packing has two arrays of its own.

void check_options(const Options& options) {
  if (options.method != "auto") method_named(options.method);
  if (!(options.timeout > 0)) throw UsageError("Options::timeout must be positive");
  if (options.threads < 1) throw UsageError("Options::threads must be at least 1");
}

SharedPlan plan_for(MPI_Comm comm, const Decomposition& decomposition, const Halo& halo) {
  if (decomposition.ranks() != size_of(comm)) {
    throw UsageError("the decomposition has " + std::to_string(decomposition.ranks()) + " ranks and the communicator " +
                     std::to_string(size_of(comm)));
  }
  if (std::ranges::min(halo.low) < 0 || std::ranges::min(halo.high) < 0) {
    throw UsageError("a halo cannot have a negative width");
  }
  return std::make_shared<const Plan>(make_plan(decomposition, halo, rank_in(comm)));
}

std::string box_text(const Box& box) {
  const auto& [x, y, z] = box.lo;
  return dimensions(box.extents()) + " cells from (" + std::to_string(x) + ", " + std::to_string(y) + ", " +
         std::to_string(z) + ")";
}

/// A field of faces that is given the decomposition of the cells would get no ghosts for its last faces. Its array has
/// exactly one index too many at the grid's high end. One with equally many ghosts on both sides is no such array.
void refuse_undeclared_faces(const std::string& title, const FieldSetup& setup, const Box& block) {
  const Index3 cells = setup.decomposition->grid().cells;
  const Box needed = setup.halo->around(block);
  const Box& box = setup.field.shape.box;
  for (int axis = 0; axis < 3; ++axis) {
    const bool has_one_too_many = box.lo[axis] == needed.lo[axis] && box.hi[axis] == needed.hi[axis] + 1;
    const bool has_equal_ghosts = block.lo[axis] - box.lo[axis] == box.hi[axis] - block.hi[axis];
    if (block.hi[axis] != cells[axis] || !has_one_too_many || has_equal_ghosts) continue;
    Index3 faces = cells;
    ++faces[axis];
    throw UsageError(
        title + " has the shape of " + dimensions(faces) + " faces, and its grid has " + dimensions(cells) +
        " cells, so its last faces get no ghosts; for faces, make it a DistributedField with " +
        "decomposition.staggered(" + std::to_string(axis) + "), and for padding, widen its pitch and not its box");
  }
}

void check_shape(const std::string& title, const FieldSetup& setup, const Plan& plan, int rank) {
  if (setup.field.is_absent()) throw UsageError(title + " is absent; only start() and its like take a subset");
  if (plan.block.empty()) return;
  const ArrayShape& shape = setup.field.shape;
  const auto holds = [&](const std::vector<Region>& regions) {
    return std::ranges::all_of(regions, [&](const Region& region) { return shape.box.contains(region.ghosts); });
  };
  if (!shape.box.contains(plan.block) || !holds(plan.local) ||
      !std::ranges::all_of(plan.neighbors, holds, &Neighbor::receives)) {
    throw UsageError(title + " does not hold the block and ghosts of rank " + std::to_string(rank) + ": it has " +
                     box_text(shape.box) + ", and they are " + box_text(setup.halo->around(plan.block)) +
                     "; its box is in global indices, as halo.around(decomposition.block(rank)) gives it");
  }
  const Index plane_span = shape.row_pitch * (shape.box.extent(1) - 1) + shape.box.extent(0);
  if ((shape.box.extent(1) > 1 && shape.row_pitch < shape.box.extent(0)) ||
      (shape.box.extent(2) > 1 && shape.plane_pitch < plane_span)) {
    throw UsageError("the rows or planes of " + title + " overlap; pitches count elements");
  }
  refuse_undeclared_faces(title, setup, plan.block);
}

void check_message_sizes(std::span<const Field> fields, std::span<const SharedPlan> plans) {
  constexpr double most_bytes = Index{15} << 30U;  // Leaves room for padding below what an int counts in words.
  for (const auto way : {&Neighbor::sends, &Neighbor::receives}) {
    double bytes = 0;
    for (std::size_t n = 0; n < fields.size(); ++n) {
      for (const Neighbor& neighbor : plans[n]->neighbors) {
        bytes += static_cast<double>(cells_in(neighbor.*way)) * static_cast<double>(fields[n].element_bytes);
      }
    }
    if (bytes > most_bytes) {
      throw UsageError("one rank's halos exceed 15 GiB; use more ranks, a thinner halo or fewer fields");
    }
  }
}

bool is_same_array(const Field& a, const Field& b) { return a.data == b.data && a.shape == b.shape; }

/// A hash of all that the ranks must agree on, or they would hang or mix up their messages.
std::uint64_t signature(std::span<const FieldSetup> setups, const Options& options) {
  std::uint64_t hash = 0;
  const auto add = [&](auto value) { hash = kernels::mix(hash ^ static_cast<std::uint64_t>(value)); };
  for (const FieldSetup& setup : setups) {
    for (int axis = 0; axis < 3; ++axis) {
      add(setup.decomposition->grid().cells[axis]);
      add(setup.decomposition->grid().periodic[axis]);
      add(setup.decomposition->block(0).hi[axis]);
      add(setup.halo->low[axis]);
      add(setup.halo->high[axis]);
    }
    add(setup.halo->corners);
    add(setup.field.element_bytes);
  }
  for (const char letter : options.method) add(letter);
  add(options.memory);
  add(options.buffers);
  add(options.trial);
  return hash;
}

}  // namespace

std::string field_title(std::size_t number, const std::string& name) {
  return "field " + std::to_string(number) + (name.empty() ? "" : " (" + name + ")");
}

FieldSet::FieldSet(MPI_Comm comm, std::span<const FieldSetup> setups, const Options& options) {
  std::string misuse;
  try {
    check_options(options);
    add(comm, setups);
  } catch (const UsageError& error) {
    misuse = error.what();
  }
  const std::string mine = std::to_string(signature(setups, options));
  if (broadcast(comm, mine, 0) != mine && misuse.empty()) {
    misuse = "rank " + std::to_string(rank_in(comm)) +
             " gives another grid, halo, list of element types or options than rank 0";
  }
  misuse = first_nonempty(comm, misuse);
  if (!misuse.empty()) throw UsageError(misuse);
  short_lists_ = {comm, setups.size(),
                  [&](std::size_t a, std::size_t b) { return is_same_array(expected_[a], expected_[b]); }};
  was_reached_.resize(setups.size());
}

void FieldSet::add(MPI_Comm comm, std::span<const FieldSetup> setups) {
  if (setups.empty() || setups.size() > most_fields) {
    throw UsageError("an exchange takes from 1 to " + std::to_string(most_fields) + " fields");
  }
  for (std::size_t n = 0; n < setups.size(); ++n) {
    const FieldSetup& setup = setups[n];
    const bool as_before =
        n > 0 && setup.decomposition == setups[n - 1].decomposition && setup.halo == setups[n - 1].halo;
    plans_.push_back(as_before ? plans_.back() : plan_for(comm, *setup.decomposition, *setup.halo));
    const Plan& plan = *plans_.back();
    check_shape(titles_.emplace_back(field_title(n, setup.name)), setup, plan, rank_in(comm));
    expected_.push_back(setup.field);
    rims_.push_back(plan.block.empty() ? std::vector<Box>{} : shell(plan.block, plan.interior));
  }
  check_message_sizes(expected_, plans_);
}

std::span<const Field> FieldSet::match(std::span<const Field> given, kernels::Device& device) {
  if (given.empty() || given.size() > expected_.size()) {
    throw UsageError("this exchange was made for " + std::to_string(expected_.size()) + " fields, not " +
                     std::to_string(given.size()));
  }
  if (given.size() < expected_.size()) {
    matched_.assign(expected_.size(), Field::absent());
    for (std::size_t position = 0; position < given.size(); ++position) {
      const Field& array = given[position];
      matched_[short_lists_.field_at(position, [&](std::size_t n) { return is_same_array(array, expected_[n]); })] =
          array;
    }
    given = matched_;
  }
  for (std::size_t n = 0; n < given.size(); ++n) {
    if (!given[n].is_absent()) check_array(n, given[n], device);
  }
  return given;
}

void FieldSet::check_array(std::size_t n, const Field& array, kernels::Device& device) {
  const bool is_touched = !plans_[n]->block.empty();
  if (is_touched && array.data == nullptr) throw UsageError(titles_[n] + " has a null pointer");
  if (array.shape != expected_[n].shape || array.element_bytes != expected_[n].element_bytes) {
    throw UsageError(titles_[n] + " differs in shape or element size from the one that this exchange was made for");
  }
  if (!is_touched || was_reached_[n]) return;
  if (!device.can_reach(array.data)) {
    throw UsageError(titles_[n] + " is not in the memory that Options::memory names; set that to " +
                     "Memory::device for arrays on the GPU that was current when the exchange was made, and to "
                     "Memory::host for arrays on the host");
  }
  was_reached_[n] = true;
}

void FieldSet::require_numbers(std::span<const Field> matched) const {
  for (std::size_t n = 0; n < matched.size(); ++n) {
    if (matched[n].is_absent()) continue;
    if (matched[n].number == Field::Number::none) {
      throw UsageError("accumulate cannot add the elements of " + titles_[n] +
                       "; it takes integers, and real or complex numbers in single or double precision");
    }
    if (matched[n].number != expected_[n].number) {
      throw UsageError(titles_[n] + " has another element type than the one that this exchange was made for");
    }
  }
}

std::size_t FieldSet::checked(int field) const {
  if (field >= 0 && field < std::ssize(expected_)) return field;
  throw UsageError("there is no field " + std::to_string(field) + " among " + std::to_string(expected_.size()));
}

}  // namespace halox::detail
