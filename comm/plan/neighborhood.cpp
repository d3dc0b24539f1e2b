// No rank ever holds all blocks. The grid is cut into about as many bins as there are ranks, and each rank keeps a bin.
// A block is sent to the keepers of the bins within its reach, and they tell its rank of the blocks nearby.
#include "comm/plan/neighborhood.hpp"

#include <set>

#include "comm/plan/box_tree.hpp"
#include "comm/plan/dimensions.hpp"
#include "comm/plan/periodic_images.hpp"
#include "comm/platform/sparse_all_to_all.hpp"
#include "halox/view.hpp"

namespace halox::detail {
namespace {

/// A bin holds about one rank's share of the cells, and is shaped as the mean block is.
Index3 bin_extents(MPI_Comm comm, const Grid& grid, std::span<const Block> own) {
  std::array<double, 4> sums{};  // Of the extents, and of the volumes.
  for (const Block& block : own) {
    for (int axis = 0; axis < 3; ++axis) sums[axis] += static_cast<double>(block.box.extent(axis));
    sums[3] += static_cast<double>(block.box.volume());
  }
  check(MPI_Allreduce(MPI_IN_PLACE, sums.data(), sums.size(), MPI_DOUBLE, MPI_SUM, comm), "MPI_Allreduce");
  Index3 bin = grid.cells;
  while (sums[3] > 0 && static_cast<double>(Box{{}, bin}.volume()) > std::max(sums[3] / size_of(comm), 1.0)) {
    const auto length = [&](int axis) { return bin[axis] > 1 ? static_cast<double>(bin[axis]) / sums[axis] : 0; };
    const int longest = std::ranges::max({2, 1, 0}, {}, length);
    bin[longest] = kernels::divide_up(bin[longest], 2);
  }
  check(MPI_Bcast(bin.data(), 3, MPI_INT64_T, 0, comm), "MPI_Bcast");  // Ranks may round the sums differently.
  return bin;
}

ItemsByRank<Block> by_keeper(MPI_Comm comm, const Grid& grid, const Halo& halo, std::span<const Block> own) {
  const Index3 bin = bin_extents(comm, grid, own);
  const auto bins_of = [&](Box cells) {
    for (int axis = 0; axis < 3; ++axis) {
      cells = cells.with_range(axis, cells.lo[axis] / bin[axis], kernels::divide_up(cells.hi[axis], bin[axis]));
    }
    return cells;
  };
  const ArrayShape bins = ArrayShape::dense(bins_of(grid.box()));
  const int ranks = size_of(comm);
  ItemsByRank<Block> blocks;
  for (const Block& block : own) {
    for_each_box_in_reach(grid, halo, block.box, [&](const Box& cells) {
      for_each_cell(bins_of(cells), [&](const Index3& place) {
        std::vector<Block>& list = blocks[keeper_of(bins.offset(place), ranks)];
        if (list.empty() || list.back().number != block.number) list.push_back(block);
      });
    });
  }
  return blocks;
}

/// In order of rank and number, and each once.
std::vector<Block> sorted_blocks(const ItemsByRank<Block>& lists) {
  std::vector<Block> blocks;
  for (const auto& [rank, list] : lists) blocks.insert(blocks.end(), list.begin(), list.end());
  const auto key = [](const Block& block) { return std::pair(block.rank, block.number); };
  std::ranges::sort(blocks, {}, key);
  blocks.erase(std::ranges::unique(blocks, {}, key).begin(), blocks.end());
  return blocks;
}

/// A keeper's answers: for each rank, the blocks of other ranks that are near one of its own.
ItemsByRank<Block> blocks_nearby(const Grid& grid, const Halo& halo, const std::vector<Block>& kept,
                                 const FieldTitle& title) {
  BoxTree tree(boxes_of(kept));
  std::vector<int> last_told(kept.size(), -1);
  ItemsByRank<Block> answers;
  for (const Block& block : kept) {
    for_each_box_in_reach(grid, halo, block.box, [&](const Box& cells) {
      for (const int n : tree.find(cells)) {
        const Block& other = kept[n];
        if (&other != &block && !other.box.intersect(block.box).empty()) {
          throw UsageError(title.of_block(block.number, block.rank) + " overlaps another, " +
                           title.of_block(other.number, other.rank) + ": they are " +
                           box_text(block.box, title.first_index) + " and " + box_text(other.box, title.first_index) +
                           ". Give blocks without their ghosts. A face between two blocks belongs to the second");
        }
        if (other.rank != block.rank && std::exchange(last_told[n], block.rank) != block.rank) {
          answers[block.rank].push_back(other);
        }
      }
    });
  }
  return answers;
}

void refuse_holes(MPI_Comm comm, const Grid& grid, std::span<const Block> own, const FieldTitle& title) {
  Index owned = 0;
  for (const Block& block : own) owned += block.box.volume();
  reduce_all(comm, {&owned, 1}, MPI_SUM);
  const Index all = grid.box().volume();
  if (owned == all) return;
  throw UsageError("the blocks of " + title.text + " leave " + std::to_string(all - owned) + " of the grid's " +
                   std::to_string(all) + " cells without an owner; check their places and ghosts, or allow holes");
}

}  // namespace

std::vector<Box> boxes_of(std::span<const Block> blocks) {
  std::vector<Box> boxes;
  for (const Block& block : blocks) boxes.push_back(block.box);
  return boxes;
}

Neighborhood neighborhood_in(const Decomposition& decomposition, const Halo& halo, int rank) {
  Neighborhood near{decomposition.grid(), rank, {}};
  const Box block = decomposition.block(rank);
  if (block.empty()) return near;
  std::set<int> ranks;
  for_each_box_in_reach(near.grid, halo, block, [&](const Box& cells) {
    for (const int owner : decomposition.owners(cells)) ranks.insert(owner);
  });
  for (const int owner : ranks) near.blocks.push_back({owner, 0, decomposition.block(owner)});
  return near;
}

Neighborhood find_neighborhood(MPI_Comm comm, const Grid& grid, std::span<const Box> own, const Halo& halo, bool holes,
                               const FieldTitle& title) {
  const int rank = rank_in(comm);
  std::vector<Block> mine;
  refuse_together(comm, [&] {
    check_grid(grid);
    for (int number = 0; number < std::ssize(own); ++number) {
      if (!grid.box().contains(own[number])) {
        throw UsageError(title.of_block(number, rank) + " reaches outside its grid of " + dimensions(grid.cells) +
                         ": it is " + box_text(own[number], title.first_index) + "; give it without its ghosts");
      }
      if (!own[number].empty()) mine.push_back({rank, number, own[number]});
    }
  });
  const std::vector<Block> kept = sorted_blocks(sparse_all_to_all(comm, by_keeper(comm, grid, halo, mine)));
  ItemsByRank<Block> answers;
  refuse_together(comm, [&] { answers = blocks_nearby(grid, halo, kept, title); });
  if (!holes) refuse_holes(comm, grid, mine, title);
  answers = sparse_all_to_all(comm, std::move(answers));
  answers[rank].insert(answers[rank].end(), mine.begin(), mine.end());
  return {grid, rank, sorted_blocks(answers)};
}

}  // namespace halox::detail
