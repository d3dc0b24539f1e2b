#include "comm/bindings/described_field.hpp"

#include <sstream>

#include "comm/exchange/field_setup.hpp"
#include "comm/platform/cart.hpp"

namespace halox::detail {
namespace {

constexpr Index most_cells_on_an_axis = Index{1} << 60U;

/// One rank's reading of one field. It makes no MPI call that other ranks must join.
class FieldReader {
 public:
  FieldReader(MPI_Comm comm, const Caller& caller, const halox_field& field, std::size_t number)
      : comm_(comm),
        first_(caller.first_index),
        given_(field),
        name_(field.name != nullptr ? field.name : ""),
        described_{field_title(number + first_, name_), has_blocks()} {
    if (Caller::blocks_in(field.array) < 0) refuse(" cannot have a negative count of blocks");
    for (Index n = 0; n < Caller::blocks_in(field.array); ++n) {
      const std::string title = (has_blocks() ? "block " + std::to_string(n + first_) + " of " : "") + described_.title;
      const halox_array& array = described_.arrays.emplace_back(normalised(caller.block_of(field.array, n), title));
      if (!is_usable_in_place(array)) {
        throw UsageError(title + " cannot be used in place, and halox copies none: it is " + array_text(array) +
                         "; one axis must be contiguous, and none may run backwards");
      }
      const halox_array& first = described_.arrays.front();
      if (std::tie(array.type, array.memory, array.axes) != std::tie(first.type, first.memory, first.axes)) {
        throw UsageError(title + " is " + array_text(array) + ", unlike the first block, which is " +
                         array_text(first));
      }
    }
    field.entry_axis != 0 ? read_list() : read_grid();
  }

  /// Null on a rank without blocks.
  [[nodiscard]] const halox_array* first_array() const {
    return described_.arrays.empty() ? nullptr : described_.arrays.data();
  }
  [[nodiscard]] const std::string& title() const { return described_.title; }

  /// What the ranks must agree on, beside the element type.
  [[nodiscard]] std::string common_text() const {
    if (given_.entry_axis != 0) return "in an index list";
    const auto [x, y, z] = on_grid_.grid.periodic;
    const Halo& halo = on_grid_.halo;
    return "with shape " + tuple_text(on_grid_.grid.cells, axes_) + ", periodic " + tuple_text(Index3{x, y, z}, axes_) +
           ", a halo of " + tuple_text(halo.low, axes_) + " and " + tuple_text(halo.high, axes_) +
           (halo.corners ? "" : " on faces only") + (starts_from_ ? ", placed by the communicator" : "");
  }

  /// Collective. A block starts where those before it along each axis end.
  void place_by_communicator() {
    if (!starts_from_) return;
    Box& block = on_grid_.blocks.front();
    const std::vector<Index3> all = gather_all(comm_, block.extents());
    const Index3 here = starts_from_->place_of(rank_in(comm_));
    Index3 start{};
    for (int axis = 0; axis < 3; ++axis) {
      Index3 place = here;
      for (place[axis] = 0; place[axis] < here[axis]; ++place[axis]) {
        start[axis] += all[starts_from_->rank_at(place)][axis];
      }
    }
    block = block.shifted(start);
  }

  void add_to(DescribedFields& all) && {
    for (std::size_t n = 0; n < on_grid_.blocks.size(); ++n) {
      const Box& block = on_grid_.blocks[n];
      if (!on_grid_.grid.box().contains(block)) refuse_outside(n);
      Index3& origin = described_.origins.emplace_back(ghosts_.around(block).lo);
      for (int axis = 0; axis < axes_; ++axis) origin[axis] -= described_.arrays[n].lower_bounds[array_axis(axis)];
    }
    if (list_) {
      all.fields.emplace_back(std::move(*list_));
    } else {
      all.fields.emplace_back(std::move(on_grid_));
    }
    all.described.push_back(std::move(described_));
  }

 private:
  [[noreturn]] void refuse(const std::string& fault) const { throw UsageError(described_.title + fault); }
  [[nodiscard]] bool has_blocks() const { return given_.array.axes == HALOX_BLOCKS; }

  /// From 0, for a `component_axis` or an `entry_axis`.
  [[nodiscard]] int axis_named(int number) const {
    const int axes = first_array()->axes;
    if (std::abs(number) > axes) {
      refuse(" has " + std::to_string(axes) + " axes, and its components or entries lie past those");
    }
    return number > 0 ? number - 1 : axes + number;
  }

  [[nodiscard]] int array_axis(int grid_axis) const {
    return grid_axis + (given_.component_axis != 0 && grid_axis >= on_grid_.components.axis ? 1 : 0);
  }

  void read_list() {
    if (has_blocks()) refuse(" is an index list, which takes one array and no blocks");
    const int axis = axis_named(given_.entry_axis);
    const Index count = first_array()->extents[axis];
    if (count > 0 && (given_.ids == nullptr || given_.owned == nullptr)) {
      refuse(" is an index list, and needs `ids` and `owned`");
    }
    if (std::any_of(given_.owned, given_.owned + count, [](int flag) { return flag != 0 && flag != 1; })) {
      refuse(
          " has an entry of `owned` that is neither true nor false; give a flag for each entry, and no rank or index");
    }
    list_ = {field_of(*first_array()),
             {given_.ids, given_.ids + count},
             std::vector<bool>(given_.owned, given_.owned + count)};
    if (given_.signs != nullptr) list_->signs.assign(given_.signs, given_.signs + count);
    list_->name = name_;
    list_->entry_axis = axis;
  }

  void read_grid() {
    if (first_array() == nullptr) {
      axes_ = static_cast<int>(std::find(given_.shape + 1, given_.shape + 3, 0) - given_.shape);
    } else if (given_.component_axis != 0) {
      on_grid_.components = Components::along(axis_named(given_.component_axis));
      axes_ = first_array()->axes - 1;
      if (axes_ == 0) refuse(" has one axis, and so none for its grid beside the components");
    } else {
      axes_ = first_array()->axes;
      if (axes_ > 3) refuse(" has 4 axes, and a grid has three at most; say which axis counts components");
    }
    if (!has_blocks() && given_.start[0] == HALOX_FROM_CART && size_of(comm_) > 1) starts_from_.emplace(comm_, axes_);
    for (int axis = 0; axis < axes_; ++axis) read_axis(axis);
    on_grid_.halo.corners = given_.faces_only == 0;
    on_grid_.name = name_;
    on_grid_.holes = given_.holes != 0;
    on_grid_.ghosts = ghosts_;
    read_reads();
    for (std::size_t n = 0; n < described_.arrays.size(); ++n) {
      on_grid_.blocks.push_back(block_of(n));
      on_grid_.field.blocks->push_back(field_of(described_.arrays[n]));
    }
  }

  void read_axis(int axis) {
    if (given_.shape[axis] < 1 || given_.shape[axis] > most_cells_on_an_axis) {
      refuse(" cannot have the shape " + tuple_text(given_.shape, axes_) + "; give that of the whole grid");
    }
    on_grid_.grid.cells[axis] = given_.shape[axis];
    on_grid_.grid.periodic[axis] =
        given_.periodic[0] == HALOX_FROM_CART ? Cart(comm_, axes_).periodic[axis] : given_.periodic[axis] != 0;
    on_grid_.halo.low[axis] = given_.halo_low[axis];
    on_grid_.halo.high[axis] = given_.halo_high[axis];
    ghosts_.low[axis] = (given_.ghosts_low[axis] != 0 ? given_.ghosts_low : given_.halo_low)[axis];
    ghosts_.high[axis] = (given_.ghosts_high[axis] != 0 ? given_.ghosts_high : given_.halo_high)[axis];
    if (std::min({given_.halo_low[axis], given_.halo_high[axis], ghosts_.low[axis], ghosts_.high[axis]}) < 0) {
      throw UsageError("the halo of " + described_.title + " has a negative width");
    }
  }

  void read_reads() {
    constexpr const char* one_of_each =
        " needs a read of each of its components, and of no other; give the offset zero for one that needs no ghosts";
    Reads& reads = on_grid_.reads;
    for (int n = 0; n < given_.read_count; ++n) {
      const halox_read& read = (&given(given_.reads, "the list of reads"))[n];
      const Index component = Index{read.component} - first_;
      if (component < 0 || component >= given_.read_count) refuse(one_of_each);
      reads.resize(std::max<std::size_t>(reads.size(), component + 1));
      Index3& offset = reads[component].emplace_back();
      std::copy_n(read.offset, axes_, offset.begin());
    }
    if (std::ranges::any_of(reads, [](const auto& offsets) { return offsets.empty(); })) refuse(one_of_each);
  }

  [[nodiscard]] Box block_of(std::size_t n) const {
    const halox_array& array = described_.arrays[n];
    Box block = Box::around({});
    for (int axis = 0; axis < axes_; ++axis) {
      const auto [low, high, extent] =
          std::tuple(ghosts_.low[axis], ghosts_.high[axis], array.extents[array_axis(axis)]);
      const bool holds_ghosts = low <= extent && high <= extent - low;
      if (!holds_ghosts && std::ranges::min(array.extents) > 0) {
        refuse(" is an array of " + tuple_text(array.extents, array.axes) + ", too small for ghosts of " +
               tuple_text(ghosts_.low, axes_) + " and " + tuple_text(ghosts_.high, axes_) +
               "; an array includes its ghosts");
      }
      Index start = given_.start[0] == HALOX_FROM_CART ? first_ : given_.start[axis];
      if (has_blocks()) {
        start = given_.starts != nullptr ? given_.starts[3 * n + axis] : array.lower_bounds[array_axis(axis)] + low;
      }
      start = std::clamp(start, -most_cells_on_an_axis, 2 * most_cells_on_an_axis) - first_;
      block = block.with_range(axis, start, start + (holds_ghosts ? extent - low - high : 0));
    }
    return block;
  }

  [[noreturn]] void refuse_outside(std::size_t n) const {
    const halox_array& array = described_.arrays[n];
    const Box block = on_grid_.blocks[n].shifted({first_, first_, first_});
    throw UsageError((has_blocks() ? "block " + std::to_string(n + first_) + " of " : "") + described_.title +
                     " reaches outside its grid: its global shape is " + tuple_text(on_grid_.grid.cells, axes_) +
                     ", and this rank's array of " + tuple_text(array.extents, array.axes) +
                     ", less its ghosts, is a block of " + tuple_text(block.extents(), axes_) + " from " +
                     tuple_text(block.lo, axes_) +
                     "; check its start and halo, and give a field of faces a shape of its own");
  }

  MPI_Comm comm_;
  int first_;
  const halox_field& given_;
  std::string name_;
  DescribedField described_;
  std::optional<IndexedField> list_;

  BlockField on_grid_{Field::of_blocks({}), {}, {}, {}};
  int axes_ = 0;  ///< Of the grid.
  Halo ghosts_;
  std::optional<Cart> starts_from_;
};

/// As refuse_together(), and the message names the rank.
void refuse_by_rank(MPI_Comm comm, const std::function<void()>& work) {
  refuse_together(comm, [&] {
    try {
      work();
    } catch (const UsageError& error) {
      throw UsageError("rank " + std::to_string(rank_in(comm)) + ": " + error.what());
    }
  });
}

/// A rank without blocks learns from the others where the arrays are.
Memory agreed_memory(MPI_Comm comm, std::span<const FieldReader> readers) {
  const FieldReader* first = nullptr;
  Index memory = HALOX_HOST;
  refuse_together(comm, [&] {
    for (const FieldReader& reader : readers) {
      if (reader.first_array() == nullptr) continue;
      if (first == nullptr) std::tie(first, memory) = std::pair(&reader, reader.first_array()->memory);
      if (reader.first_array()->memory == memory) continue;
      throw UsageError("of " + first->title() + " and " + reader.title() +
                       ", one is on the host and one on the GPU; make an exchange for each");
    }
  });
  reduce_all(comm, {&memory, 1}, MPI_MAX);
  return memory == HALOX_DEVICE ? Memory::device : Memory::host;
}

void require_agreement(MPI_Comm comm, std::span<const FieldReader> readers, Memory memory) {
  std::vector<Index> types;
  for (const FieldReader& reader : readers) {
    types.push_back(reader.first_array() ? reader.first_array()->type : HALOX_FLOAT32);
  }
  reduce_all(comm, types, MPI_MAX);
  std::vector<std::string> mine;
  std::string lines;
  for (std::size_t n = 0; n < readers.size(); ++n) {
    halox_array array{};
    array.type = static_cast<int>(types[n]);
    array.memory = memory == Memory::device ? HALOX_DEVICE : HALOX_HOST;
    if (readers[n].first_array() != nullptr) array = *readers[n].first_array();
    mine.push_back(element_type_of(array).name + std::string(array.memory == HALOX_DEVICE ? " on the GPU " : " ") +
                   readers[n].common_text());
    lines += mine.back() + "\n";
  }
  std::istringstream of_rank_0(broadcast(comm, lines, 0));
  refuse_by_rank(comm, [&] {
    std::string theirs;
    for (std::size_t n = 0; std::getline(of_rank_0, theirs); ++n) {
      if (mine[n] != theirs) {
        throw UsageError(readers[n].title() + " is " + mine[n] + "; but on rank 0 it is " + theirs);
      }
    }
  });
}

}  // namespace

DescribedFields describe_fields(MPI_Comm callers, const Caller& caller, const std::string& fault,
                                std::span<const halox_field> fields) {
  require_running_mpi(callers);
  const auto comm = Communicator::duplicate(callers);
  if (const std::string first = first_nonempty(comm, fault); !first.empty()) throw UsageError(first);
  const std::string count = std::to_string(fields.size());
  if (on_any(comm, broadcast(comm, count, 0) != count || fields.empty())) {
    throw UsageError("an exchange takes one field or more, and equally many on all ranks; this rank gives " + count);
  }
  std::vector<FieldReader> readers;
  readers.reserve(fields.size());
  refuse_by_rank(comm, [&] {
    for (const halox_field& field : fields) readers.emplace_back(comm, caller, field, readers.size());
  });
  DescribedFields all{{}, {}, agreed_memory(comm, readers)};
  require_agreement(comm, readers, all.memory);
  for (FieldReader& reader : readers) reader.place_by_communicator();
  refuse_by_rank(comm, [&] {
    for (FieldReader& reader : readers) std::move(reader).add_to(all);
  });
  return all;
}

}  // namespace halox::detail
