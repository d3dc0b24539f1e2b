#include "comm/exchange/field_setup.hpp"

#include "comm/exchange/field_checks.hpp"
#include "comm/platform/mpi.hpp"
#include "kernels/runtime/hash.hpp"

namespace halox::detail {
namespace {

Halo reach_of(const Reads& reads) {
  Halo halo;
  for (const std::vector<Index3>& offsets : reads) {
    for (const Index3& offset : offsets) {
      for (int axis = 0; axis < 3; ++axis) {
        halo.low[axis] = std::max(halo.low[axis], -offset[axis]);
        halo.high[axis] = std::max(halo.high[axis], offset[axis]);
      }
    }
  }
  return halo;
}

template <class OnGrid, class Spread>
FieldSetup setup_on_grid(const OnGrid& field, const Spread* spread, const FieldTitle& title) {
  const Halo exchanged = field.reads.empty() ? field.halo : reach_of(field.reads);
  return {&field.field, title, spread, exchanged, field.ghosts.value_or(field.halo), field.components, field.reads};
}

/// Never zero, and never negative.
class Signature {
 public:
  template <class... Values>
  void add(Values... values) {
    ((hash_ = kernels::mix(hash_ ^ static_cast<std::uint64_t>(values))), ...);
  }
  void add(const Index3& values) { add(values[0], values[1], values[2]); }
  void add(const Grid& grid) {
    add(grid.cells);
    add(grid.periodic[0], grid.periodic[1], grid.periodic[2]);
  }

  [[nodiscard]] Index value() const { return static_cast<Index>(hash_ >> 1U | 1U); }

 private:
  std::uint64_t hash_ = 0;
};

/// Of all that a field's plan depends on and that is the same on all ranks.
Index signature_of_spread(const FieldSetup& setup) {
  Signature signature;
  signature.add(setup.spread.index(), setup.halo.corners);
  signature.add(setup.halo.low);
  signature.add(setup.halo.high);
  for (const std::vector<Index3>& offsets : setup.reads) {
    signature.add(offsets.size());
    for (const Index3& offset : offsets) signature.add(offset);
  }
  if (const auto* split = std::get_if<const Decomposition*>(&setup.spread)) {
    signature.add((*split)->grid());
    signature.add((*split)->block(0).hi);
  } else if (const auto* field = std::get_if<const BlockField*>(&setup.spread)) {
    signature.add((*field)->grid);
    signature.add((*field)->holes);
  }
  return signature.value();
}

/// Whether this rank's blocks or entries are the same in both.
bool has_the_same_part(const FieldSetup& setup, const FieldSetup& before) {
  if (setup.spread.index() != before.spread.index()) return false;
  if (const auto* field = std::get_if<const BlockField*>(&setup.spread)) {
    return (*field)->blocks == std::get<const BlockField*>(before.spread)->blocks;
  }
  if (const auto* list = std::get_if<const IndexedField*>(&setup.spread)) {
    const IndexedField& other = *std::get<const IndexedField*>(before.spread);
    return (*list)->ids == other.ids && (*list)->owned == other.owned && (*list)->signs == other.signs;
  }
  return setup.spread == before.spread;
}

/// An array's order of axes, as four digits in base 4. An axis of one element fits anywhere in an order, so the count
/// of longer axes is the leading digit: the largest code is then that of an array whose order is the most certain.
Index code_of_order(const ArrayLayout& array) {
  Index code = 0;
  for (int axis = 0; axis < 4; ++axis) code += array.extent(axis) > 1 ? 1 : 0;
  for (const int axis : order_in_memory(array)) code = 4 * code + axis;
  return code;
}

AxisOrder order_in_code(Index code) {
  AxisOrder order{};
  for (int place = 3; place >= 0; --place, code /= 4) order[place] = static_cast<int>(code % 4);
  return order;
}

/// What the ranks agree on for each field, by taking the largest of their values. A rank without cells gives zeros.
struct Agreement {
  Index spread = 0;    ///< Rank 0's signature.
  Index elements = 0;  ///< A signature of the element type and the components.
  Index number = 0;
  Index order = 0;         ///< See code_of_order().
  Index needs_a_plan = 0;  ///< It cannot share that of the field before.
};

Agreement proposal_for(const FieldSetup& setup, const PlannedField& field) {
  Agreement mine{.spread = signature_of_spread(setup), .needs_a_plan = 1};
  const bool is_list = std::holds_alternative<const IndexedField*>(setup.spread);
  const auto array = std::ranges::find(field.arrays, false, [&](const ArrayLayout& layout) {
    return is_list ? layout.fourth_extent == 0 : layout.empty();
  });
  if (array == field.arrays.end()) return mine;
  Signature elements;
  elements.add(field.element_bytes, field.number);
  elements.add(is_list ? array->box.extents() : Index3{array->fourth_extent, 1, 1});
  mine.elements = elements.value();
  mine.number = static_cast<Index>(field.number);
  mine.order = code_of_order(*array);
  return mine;
}

std::vector<Agreement> agree_on(MPI_Comm comm, std::span<const FieldSetup> setups,
                                std::span<const PlannedField> fields) {
  const int rank = rank_in(comm);
  std::vector<Agreement> mine;
  for (std::size_t n = 0; n < setups.size(); ++n) {
    mine.push_back(proposal_for(setups[n], fields[n]));
    if (n > 0 && mine[n].spread == mine[n - 1].spread && has_the_same_part(setups[n], setups[n - 1])) {
      mine[n].needs_a_plan = 0;
    }
  }
  std::vector<Agreement> all = mine;
  for (Agreement& field : all) field.spread = rank == 0 ? field.spread : 0;
  reduce_all(comm, {&all[0].spread, all.size() * sizeof(Agreement) / sizeof(Index)}, MPI_MAX);
  refuse_together(comm, [&] {
    for (std::size_t n = 0; n < setups.size(); ++n) {
      const auto refuse = [&](const std::string& what) {
        throw UsageError("for " + setups[n].title.text + ", rank " + std::to_string(rank) + " gives another " + what);
      };
      if (mine[n].spread != all[n].spread) refuse("kind of field, grid, halo, reads or holes than rank 0");
      if (mine[n].elements != 0 && mine[n].elements != all[n].elements) {
        refuse("element type or count of components than other ranks");
      }
    }
  });
  return all;
}

/// Neighbouring components with the same reads share a plan, and so travel as one.
std::vector<ComponentPlan> plans_of_components(const Neighborhood& near, const FieldSetup& setup) {
  std::vector<ComponentPlan> plans;
  if (setup.reads.empty()) plans.push_back({.plan = make_plan(near, setup.halo)});
  for (Index n = 0; n < std::ssize(setup.reads); ++n) {
    if (n == 0 || setup.reads[n] != setup.reads[n - 1]) plans.push_back({n, n, make_plan(near, setup.reads[n])});
    ++plans.back().end;
  }
  return plans;
}

FieldPlan plan_of_field(MPI_Comm comm, const FieldSetup& setup) {
  if (const auto* list = std::get_if<const IndexedField*>(&setup.spread)) {
    return {.lists = make_list_plan(comm, **list, setup.title)};
  }
  const auto* field = std::get_if<const BlockField*>(&setup.spread);
  const Neighborhood near =
      field != nullptr
          ? find_neighborhood(comm, (*field)->grid, (*field)->blocks, setup.halo, (*field)->holes, setup.title)
          : neighborhood_in(*std::get<const Decomposition*>(setup.spread), setup.halo, rank_in(comm));
  FieldPlan plan{plans_of_components(near, setup), blocks_of(setup, near.rank)};
  std::vector<Region> from_other_ranks;
  for (const ComponentPlan& components : plan.on_grid) {
    for (const Neighbor& neighbor : components.plan.neighbors) {
      from_other_ranks.insert(from_other_ranks.end(), neighbor.receives.begin(), neighbor.receives.end());
    }
  }
  plan.interiors = interiors_of(plan.blocks, setup.halo, from_other_ranks);
  for (std::size_t n = 0; n < plan.blocks.size(); ++n) {
    plan.rims.push_back(plan.blocks[n].empty() ? std::vector<Box>{} : shell(plan.blocks[n], plan.interiors[n]));
  }
  return plan;
}

}  // namespace

std::string field_title(std::size_t number, const std::string& name) {
  return "field " + std::to_string(number) + (name.empty() ? "" : " (" + name + ")");
}

FieldSetup setup_of(const DistributedField& field, std::size_t number, int first_index) {
  return setup_on_grid(field, &field.decomposition, {field_title(number + first_index, field.name), first_index});
}

FieldSetup setup_of(const BlockField& field, std::size_t number, int first_index) {
  return setup_on_grid(field, &field, {field_title(number + first_index, field.name), first_index});
}

FieldSetup setup_of(const IndexedField& field, std::size_t number, int first_index) {
  return {&field.field, {field_title(number + first_index, field.name), first_index}, &field};
}

std::vector<PlannedField> plan_fields(MPI_Comm comm, std::span<const FieldSetup> setups) {
  const int rank = rank_in(comm);
  std::vector<PlannedField> fields;
  refuse_together(comm, [&] {
    for (const FieldSetup& setup : setups) fields.push_back(checked_arrays(setup, rank, size_of(comm)));
  });
  const std::vector<Agreement> agreed = agree_on(comm, setups, fields);
  for (std::size_t n = 0; n < fields.size(); ++n) {
    PlannedField& field = fields[n];
    field.plan = agreed[n].needs_a_plan != 0 ? std::make_shared<const FieldPlan>(plan_of_field(comm, setups[n]))
                                             : fields[n - 1].plan;
    field.first_array = n == 0 ? 0 : fields[n - 1].first_array + std::ssize(fields[n - 1].arrays);
    field.has_elements = agreed[n].elements != 0;
    if (field.element_bytes == 0) field.number = static_cast<Field::Number>(agreed[n].number);
    field.order = order_in_code(agreed[n].order);
  }
  refuse_together(comm, [&] {
    for (std::size_t n = 0; n < fields.size(); ++n) check_views_hold_ghosts(setups[n], fields[n], rank);
  });
  return fields;
}

}  // namespace halox::detail
