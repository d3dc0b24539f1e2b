#include "comm/plan/placement.hpp"

#include <map>
#include <numeric>

#include "halox/view.hpp"
#include "kernels/runtime/portable.hpp"

namespace halox::detail {
namespace {

struct Columns {
  int along = 0;  ///< The axis.
  Index3 count{1, 1, 1};
  double estimated_cut = 0;
};

/// The cells in the faces that lie between nodes.
class Cut {
 public:
  Cut(const Grid& grid, const Index3& parts) : grid_(grid), parts_(parts) {}

  /// If `axis` is cut into that many pieces, all the way across.
  [[nodiscard]] double of_planes(int axis, double pieces) const {
    return pieces <= 1 ? 0 : cross_section(axis) * (grid_.periodic[axis] ? pieces : pieces - 1);
  }

  [[nodiscard]] double of(std::span<const int> node_of_rank, const std::vector<int>& place_of_rank) const {
    std::vector<int> node_at(place_of_rank.size());
    for (std::size_t rank = 0; rank < node_at.size(); ++rank) node_at[place_of_rank[rank]] = node_of_rank[rank];
    const Box places{{}, parts_};
    const ArrayShape shape = ArrayShape::dense(places);
    double cells = 0;
    for (int axis = 0; axis < 3; ++axis) {
      Index faces = 0;
      for_each_cell(places.with_range(axis, 0, parts_[axis] - (grid_.periodic[axis] ? 0 : 1)), [&](Index3 place) {
        const int node = node_at[shape.offset(place)];
        place[axis] = place[axis] + 1 == parts_[axis] ? 0 : place[axis] + 1;
        faces += node_at[shape.offset(place)] == node ? 0 : 1;
      });
      const Index faces_in_a_plane = places.volume() / parts_[axis];
      cells += cross_section(axis) * (static_cast<double>(faces) / static_cast<double>(faces_in_a_plane));
    }
    return cells;
  }

 private:
  [[nodiscard]] double cross_section(int axis) const {
    return static_cast<double>(grid_.cells[(axis + 1) % 3] * grid_.cells[(axis + 2) % 3]);
  }

  Grid grid_;
  Index3 parts_;
};

/// The few ways that are worth counting exactly.
std::vector<Columns> promising_columns(const Cut& cut, const Index3& parts, Index nodes, Index node_size) {
  constexpr std::size_t most = 8;
  const auto is_new_width = [&](int axis, Index width) {
    return width == 1 || kernels::divide_up(parts[axis], width) < kernels::divide_up(parts[axis], width - 1);
  };
  std::vector<Columns> ways;
  for (int along = 0; along < 3; ++along) {
    const int u = (along + 1) % 3;
    const int v = (along + 2) % 3;
    for (Index a = 1; a <= std::min(parts[u], node_size); ++a) {
      for (Index b = 1; b <= std::min(parts[v], node_size / a); ++b) {
        if (!is_new_width(u, a) || !is_new_width(v, b)) continue;
        Columns& way = ways.emplace_back(Columns{along});
        way.count[u] = kernels::divide_up(parts[u], a);
        way.count[v] = kernels::divide_up(parts[v], b);
        way.estimated_cut =
            cut.of_planes(u, static_cast<double>(way.count[u])) + cut.of_planes(v, static_cast<double>(way.count[v])) +
            cut.of_planes(along, static_cast<double>(nodes) / static_cast<double>(way.count[u] * way.count[v]));
        const bool gives_boxes = parts[u] % a == 0 && parts[v] % b == 0 && node_size % (a * b) == 0 &&
                                 parts[along] % (node_size / (a * b)) == 0;
        constexpr double cost_of_ragged_ends = 1.1;
        if (!gives_boxes) way.estimated_cut *= cost_of_ragged_ends;
      }
    }
  }
  std::ranges::stable_sort(ways, {}, &Columns::estimated_cut);
  ways.resize(std::min(ways.size(), most));
  return ways;
}

/// Every other column is walked backwards, so that a node which ends one column goes on beside it.
std::vector<int> places_on_path(const Index3& parts, const Columns& columns, const std::vector<int>& ranks_in_turn) {
  const int u = (columns.along + 1) % 3;
  const int v = (columns.along + 2) % 3;
  const auto to_and_fro = [](Index n, Index count, Index turn) { return turn % 2 == 0 ? n : count - 1 - n; };
  const auto narrowed = [&](const Box& box, int axis, Index n) {
    return box.with_range(axis, kernels::even_cut(parts[axis], columns.count[axis], n),
                          kernels::even_cut(parts[axis], columns.count[axis], n + 1));
  };
  const ArrayShape shape = ArrayShape::dense({{}, parts});
  std::vector<int> place_of_rank(ranks_in_turn.size());
  auto next_rank = ranks_in_turn.begin();
  for (Index turn = 0; turn < columns.count[u] * columns.count[v]; ++turn) {
    const Index row = turn / columns.count[u];
    const Box column =
        narrowed(narrowed(shape.box, v, row), u, to_and_fro(turn % columns.count[u], columns.count[u], row));
    for (Index n = 0; n < parts[columns.along]; ++n) {
      const Index layer = to_and_fro(n, parts[columns.along], turn);
      for_each_cell(column.with_range(columns.along, layer, layer + 1),
                    [&](const Index3& place) { place_of_rank[*next_rank++] = static_cast<int>(shape.offset(place)); });
    }
  }
  return place_of_rank;
}

}  // namespace

std::vector<int> compact_places(const Grid& grid, const Index3& process_grid, std::span<const int> node_of_rank) {
  std::map<int, Index> size_of_node;
  for (const int node : node_of_rank) ++size_of_node[node];
  std::vector<std::tuple<Index, int, int>> by_node;  // Full nodes first, so that a short one shifts no other.
  for (const int node : node_of_rank) by_node.emplace_back(-size_of_node[node], node, by_node.size());
  std::ranges::sort(by_node);
  std::vector<int> ranks_in_turn;
  for (const auto& [size, node, rank] : by_node) ranks_in_turn.push_back(rank);
  const Index usual_size = -std::get<0>(by_node[by_node.size() / 2]);

  const Cut cut(grid, process_grid);
  std::vector<int> best(node_of_rank.size());
  std::iota(best.begin(), best.end(), 0);
  double least = cut.of(node_of_rank, best);
  for (const Columns& columns : promising_columns(cut, process_grid, std::ssize(size_of_node), usual_size)) {
    std::vector<int> places = places_on_path(process_grid, columns, ranks_in_turn);
    if (const double cells = cut.of(node_of_rank, places); cells < least) {
      least = cells;
      best = std::move(places);
    }
  }
  return best;
}

}  // namespace halox::detail
