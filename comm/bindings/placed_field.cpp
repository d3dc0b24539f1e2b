#include "comm/bindings/placed_field.hpp"

#include <bit>

#include "comm/platform/cart.hpp"

namespace halox::detail {
namespace {

constexpr Index most_cells_on_an_axis = Index{1} << 60U;

/// A field with three axes, in the caller's order, and with indices from 0.
struct Description {
  halox_array array{};
  Grid grid{};
  Halo halo{};
  Index3 own{1, 1, 1};  ///< The block's extents.
  Index3 start{};
  std::optional<Cart> starts_from{};
};

Description description_of(MPI_Comm comm, const halox_field& field, const std::string& title, int first_index) {
  Description mine{.array = normalised(field.array, title), .halo = {.corners = field.faces_only == 0}};
  const int axes = mine.array.axes;
  if (field.start[0] == HALOX_FROM_CART && size_of(comm) > 1) mine.starts_from.emplace(comm, axes);
  for (int axis = 0; axis < axes; ++axis) {
    const auto [low, high, extent] = std::tuple(field.halo_low[axis], field.halo_high[axis], mine.array.extents[axis]);
    if (field.shape[axis] < 1 || field.shape[axis] > most_cells_on_an_axis) {
      throw UsageError(title + " cannot have the shape " + tuple_text(field.shape, axes) +
                       "; give that of the whole grid");
    }
    if (low < 0 || high < 0) throw UsageError("the halo of " + title + " has a negative width");
    const bool holds_ghosts = low <= extent && high <= extent - low;
    if (!holds_ghosts && std::ranges::min(mine.array.extents) > 0) {
      throw UsageError(title + " is an array of " + tuple_text(mine.array.extents, axes) +
                       ", too small for ghosts of " + tuple_text(field.halo_low, axes) + " and " +
                       tuple_text(field.halo_high, axes) + "; an array includes its ghosts");
    }
    mine.grid.cells[axis] = field.shape[axis];
    mine.grid.periodic[axis] =
        field.periodic[0] == HALOX_FROM_CART ? Cart(comm, axes).periodic[axis] : field.periodic[axis] != 0;
    mine.halo.low[axis] = low;
    mine.halo.high[axis] = high;
    mine.own[axis] = holds_ghosts ? extent - low - high : 0;
    const Index start = std::clamp(field.start[axis], -most_cells_on_an_axis, 2 * most_cells_on_an_axis);
    mine.start[axis] = field.start[0] == HALOX_FROM_CART ? 0 : start - first_index;
  }
  if (usable_orders(mine.array) == 0) {
    throw UsageError(title + " cannot be used in place, and halox copies none: it is " + array_text(mine.array) +
                     "; one axis must be contiguous, and none may run backwards");
  }
  return mine;
}

/// All that the ranks must agree on.
std::string common_text(const Description& field) {
  const int axes = field.array.axes;
  const auto [x, y, z] = field.grid.periodic;
  return std::string(element_type_of(field.array).name) + (field.array.memory == HALOX_DEVICE ? " on the GPU" : "") +
         " with shape " + tuple_text(field.grid.cells, axes) + ", periodic " + tuple_text(Index3{x, y, z}, axes) +
         ", ghosts of " + tuple_text(field.halo.low, axes) + " and " + tuple_text(field.halo.high, axes) +
         (field.halo.corners ? "" : " on faces only") + (field.starts_from ? ", placed by the communicator" : "");
}

void refuse_together(MPI_Comm comm, const std::string& mine) {
  const std::string fault =
      first_nonempty(comm, mine.empty() ? "" : "rank " + std::to_string(rank_in(comm)) + ": " + mine);
  if (!fault.empty()) throw UsageError(fault);
}

/// The blocks before this one along each axis.
Index3 start_in(const Cart& cart, MPI_Comm comm, const Index3& own) {
  const std::vector<Index3> all = gather_all(comm, own);
  const Index3 here = cart.place_of(rank_in(comm));
  Index3 start{};
  for (int axis = 0; axis < 3; ++axis) {
    Index3 place = here;
    for (place[axis] = 0; place[axis] < here[axis]; ++place[axis]) start[axis] += all[cart.rank_at(place)][axis];
  }
  return start;
}

/// An array with one row fits both C's order and Fortran's, so only all ranks together can tell.
AxisOrder agreed_order(MPI_Comm comm, const halox_array& array, const std::string& title) {
  unsigned orders = usable_orders(array);
  check(MPI_Allreduce(MPI_IN_PLACE, &orders, 1, MPI_UNSIGNED, MPI_BAND, comm), "MPI_Allreduce");
  if (orders == 0) {
    throw UsageError(title + " is in one memory order on some ranks and in another on others; use the same on all");
  }
  return axis_orders[std::countr_zero(orders)];
}

template <class PerAxis>
PerAxis reordered(const PerAxis& items, const AxisOrder& order) {
  return {items[order[0]], items[order[1]], items[order[2]]};
}

std::string block_text(const Description& field, int first_index) {
  const int axes = field.array.axes;
  const Index3 start = Box{field.start}.shifted({first_index, first_index, first_index}).lo;
  return "its global shape is " + tuple_text(field.grid.cells, axes) + ", and this rank's array of " +
         tuple_text(field.array.extents, axes) + ", less its ghosts, is a block of " + tuple_text(field.own, axes) +
         " from " + tuple_text(start, axes);
}

}  // namespace

halox_box PlacedField::in_array(const Box& box) const {
  halox_box own{};
  for (int axis = 0; axis < 3; ++axis) {
    const int theirs = order[axis];
    const Index lower = theirs < array.axes ? array.lower_bounds[theirs] : 0;
    own.begin[theirs] = lower + (box.empty() ? 0 : box.lo[axis] - distributed.field.shape.box.lo[axis]);
    own.end[theirs] = own.begin[theirs] + (box.empty() ? 0 : box.extent(axis));
  }
  return own;
}

PlacedField place(MPI_Comm comm, const halox_field& field, const std::string& title, int first_index) {
  Description mine;
  std::string fault;
  try {
    mine = description_of(comm, field, title, first_index);
  } catch (const UsageError& error) {
    fault = error.what();
  }
  refuse_together(comm, fault);
  const std::string here = common_text(mine);
  const std::string there = broadcast(comm, here, 0);
  refuse_together(comm, here == there ? "" : title + " is " + here + "; but on rank 0 it is " + there);

  if (mine.starts_from) mine.start = start_in(*mine.starts_from, comm, mine.own);
  const std::string shapes = block_text(mine, first_index);
  const std::string advice = "; check its start and halo, and give a field of faces a shape of its own";
  const bool fits = mine.grid.box().contains(Box{{}, mine.own}.shifted(mine.start));
  refuse_together(comm, fits ? "" : title + " reaches outside its grid: " + shapes + advice);

  const AxisOrder order = agreed_order(comm, mine.array, title);
  const Grid grid{reordered(mine.grid.cells, order), reordered(mine.grid.periodic, order)};
  const Halo halo{reordered(mine.halo.low, order), reordered(mine.halo.high, order), mine.halo.corners};
  const Box block = Box{{}, reordered(mine.own, order)}.shifted(reordered(mine.start, order));
  try {
    const Field array = field_of(mine.array, order, halo.around(block).lo);
    return {title,
            mine.array,
            order,
            {array, Decomposition::gather(comm, grid, block), halo, field.name ? field.name : ""}};
  } catch (const UsageError& error) {
    throw UsageError(title + " does not tile its grid: " + error.what() + "; " + shapes +
                     ". A face between two blocks belongs to the second, and is a ghost of the first");
  }
}

}  // namespace halox::detail
