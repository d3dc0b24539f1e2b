#include "app/solver/footprint.hpp"

#include <fmt/format.h>

#include "app/common/words.hpp"
#include "comm/packing.hpp"
#include "kernels/stencil/scratch.hpp"

namespace halox::app {
namespace {

constexpr double program_bytes = 32 << 20;  // The program, MPI, and chunks in transit.

/// Where the halo holds more periodic images or blocks than this, its plan alone would be a burden.
constexpr double most_regions = 2e5;

/// Leaves room to count the bytes of a block and its halo in an Index.
constexpr double most_stored_cells = 0x1p56;

/// What a rank leaves of its GPU for the kernels that the driver loads on first use, and for MPI's own buffers.
double gpu_headroom(double free_bytes) { return std::min<double>(256 << 20, free_bytes / 128); }

void check_halo(const Problem& problem, int depth) {
  const Box smallest = problem.in_rank_order().block(problem.decomposition.ranks() - 1);
  const double regions = cells_in(problem.geometry.computed(smallest, depth)) / cells_in(smallest);
  if (regions > most_regions || cells_in(problem.geometry.read(problem.largest_block(), depth)) > most_stored_cells) {
    problem.cells_place.refuse(
        fmt::format("the halo would be {:.0f} times the size of a rank's block; lower exchange.depth", regions));
  }
}

}  // namespace

kernels::Layout layout_of(const Problem& problem, int rank, int depth, Index cell_bytes, BackendKind backend) {
  const Box block = problem.decomposition.block(rank);
  return {block, problem.geometry.read(block, depth), cell_bytes, backend == BackendKind::cuda ? 128 : 64};
}

detail::Traffic traffic_of(const Problem& problem, int depth, int rank) {
  const std::size_t arrays = problem.fields.size() * levels_exchanged(problem.discretisation.stencil, depth);
  return detail::traffic_of(detail::make_plan(problem.decomposition, problem.geometry.halo(depth), rank),
                            std::vector(arrays, problem.cell_bytes()));
}

Index bytes_to_other_nodes(const detail::Traffic& traffic, std::span<const int> node_of_rank, int rank) {
  Index bytes = 0;
  for (const detail::Link& link : traffic.links) {
    if (node_of_rank[link.rank] != node_of_rank[rank]) bytes += link.send.bytes;
  }
  return bytes;
}

double updates_per_step(const Problem& problem, int depth, const Box& block) {
  double cells = 0;
  for (int ahead = 0; ahead < depth; ++ahead) cells += cells_in(problem.geometry.computed(block, ahead));
  return cells / depth * static_cast<double>(problem.fields.size());
}

int inner_rank(const Problem& problem) {
  const Index3 parts = problem.process_grid();
  const Index3 place{std::min<Index>(1, parts[0] - 1), std::min<Index>(1, parts[1] - 1),
                     std::min<Index>(1, parts[2] - 1)};
  return static_cast<int>(ArrayShape::dense({{}, parts}).offset(place));
}

Footprint footprint_of(const Problem& problem, const Strategy& strategy, int rank) {
  const bool on_gpu = strategy.exchange.memory == Memory::device;
  const kernels::Stencil& stencil = problem.discretisation.stencil;
  const int depth = strategy.tuning.depth;
  const int deepest = strategy.deepest;
  const auto cell_bytes = static_cast<double>(problem.cell_bytes());
  const auto fields = static_cast<double>(problem.fields.size());
  check_halo(problem, depth);

  Footprint footprint;
  for (const detail::Neighbor& neighbor :
       detail::make_plan(problem.decomposition, problem.geometry.halo(depth), rank).neighbors) {
    footprint.messages += neighbor.sends.empty() ? 0 : 1;
    footprint.message_bytes +=
        static_cast<double>(detail::cells_in(neighbor.sends)) * cell_bytes * fields * levels_exchanged(stencil, depth);
  }

  const kernels::Layout layout =
      layout_of(problem, rank, deepest, problem.cell_bytes(), on_gpu ? BackendKind::cuda : BackendKind::cpu);
  const double array_bytes = static_cast<double>(layout.elements) * cell_bytes;
  const double arrays = arrays_per_field(stencil, deepest, on_gpu) * fields +
                        coefficient_arrays(problem.discretisation) +
                        (on_gpu ? kernels::cuda_scratch_arrays(stencil, deepest) : 0);
  const double buffers = 3 * footprint.message_bytes;  // An outbox, and an inbox that may have two halves.

  footprint.host_bytes = program_bytes + buffers + (on_gpu ? 0 : arrays * array_bytes);
  footprint.device_bytes = on_gpu ? buffers + arrays * array_bytes : 0;
  return footprint;
}

// The first rank has the largest block, and one in the middle has the most neighbours.
Footprint largest_footprint(const Problem& problem, const Strategy& strategy) {
  const Footprint a = footprint_of(problem, strategy, 0);
  const Footprint b = footprint_of(problem, strategy, inner_rank(problem));
  return {std::max(a.host_bytes, b.host_bytes), std::max(a.device_bytes, b.device_bytes),
          std::max(a.message_bytes, b.message_bytes), std::max(a.messages, b.messages)};
}

std::string shortage_of_memory(const Job& job, const Resources& resources, const Footprint& mine) {
  const detail::MemoryLimit limit = detail::memory_limit();
  double on_node = 0;
  const std::vector<double> needs = detail::gather_all(job.node(), mine.host_bytes);
  for (const double bytes : needs) on_node += bytes;
  const auto free_on_gpu = static_cast<double>(resources.gpu.free_bytes);
  const double on_gpu = mine.device_bytes * resources.ranks_on_gpu;
  const double headroom = gpu_headroom(free_on_gpu) * resources.ranks_on_gpu;

  std::string shortage;
  if (on_node > limit.bytes) {
    shortage = fmt::format(
        "the run needs {} of memory for {} on {}, and {} is {}; use fewer cells, more nodes or single precision",
        bytes_text(on_node), counted(std::ssize(needs), "rank"), detail::host_name(), bytes_text(limit.bytes),
        limit.source);
  } else if (on_gpu > 0 && on_gpu + headroom > free_on_gpu) {
    shortage = fmt::format(
        "the run needs {} of memory on GPU {} of {}, with {} more for MPI and the driver, and {} is free; use fewer "
        "cells, more GPUs or single precision",
        bytes_text(on_gpu), resources.gpu.gpu, detail::host_name(), bytes_text(headroom), bytes_text(free_on_gpu));
  }
  return detail::first_nonempty(job.world(), shortage);
}

}  // namespace halox::app
