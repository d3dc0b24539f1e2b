#include "comm/plan/process_grid.hpp"

#include "kernels/runtime/portable.hpp"

namespace halox::detail {
namespace {

// Costs in units of one contiguous cell copied. An x face touches a cache line for every cell, a y face for every row.
constexpr std::array<double, 3> cost_to_pack_on_host = {4.0, 1.1, 1.0};
// A GPU moves sectors of 32 bytes, so each double of an x face costs four, when it is packed and again in each of the
// rim's reads and writes.
constexpr std::array<double, 3> cost_to_pack_on_gpu = {16.0, 1.0, 1.0};
constexpr double cost_to_send = 1.5;
constexpr double cost_of_a_message = 500;
constexpr double cost_of_an_update = 1;

double cost(const Grid& grid, const Index3& parts, Memory memory) {
  const auto& cost_to_pack = memory == Memory::device ? cost_to_pack_on_gpu : cost_to_pack_on_host;
  std::array<double, 3> block{};
  for (int axis = 0; axis < 3; ++axis) {
    block[axis] = static_cast<double>(kernels::divide_up(grid.cells[axis], parts[axis]));
  }
  double total = cost_of_an_update * block[0] * block[1] * block[2];
  for (int axis = 0; axis < 3; ++axis) {
    const double face = block[(axis + 1) % 3] * block[(axis + 2) % 3];
    if (parts[axis] > 1) {
      const int neighbors = parts[axis] > 2 ? 2 : 1;
      const int faces = grid.periodic[axis] ? 2 : neighbors;
      total += faces * face * (2 * cost_to_pack[axis] + cost_to_send) + neighbors * cost_of_a_message;
    } else if (grid.periodic[axis] && grid.cells[axis] > 1) {
      total += 2 * face * cost_to_pack[axis];
    }
  }
  return total;
}

std::vector<Index> divisors(Index number) {
  std::vector<Index> found;
  for (Index divisor = 1; divisor * divisor <= number; ++divisor) {
    if (number % divisor != 0) continue;
    found.push_back(divisor);
    if (divisor * divisor != number) found.push_back(number / divisor);
  }
  std::ranges::sort(found);
  return found;
}

}  // namespace

std::optional<Index3> cheapest_process_grid(const Grid& grid, int ranks, Memory memory) {
  std::optional<Index3> best;
  const std::vector<Index> factors = divisors(ranks);
  for (const Index x : factors) {
    for (const Index y : factors) {
      if (x > grid.cells[0] || y > grid.cells[1]) break;
      const Index3 parts{x, y, ranks / x / y};
      if (ranks / x % y != 0 || parts[2] > grid.cells[2]) continue;
      if (!best || cost(grid, parts, memory) < cost(grid, *best, memory)) best = parts;
    }
  }
  return best;
}

}  // namespace halox::detail
