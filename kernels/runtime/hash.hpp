// Hashes of cells, for checksums, noise and test patterns.
#pragma once

#include <cstdint>

#include "halox/index.hpp"

namespace halox::kernels {

/// The first output of SplitMix64 seeded with `seed`.
constexpr std::uint64_t mix(std::uint64_t seed) {
  std::uint64_t z = seed + 0x9e3779b97f4a7c15U;
  z = (z ^ (z >> 30U)) * 0xbf58476d1ce4e5b9U;
  z = (z ^ (z >> 27U)) * 0x94d049bb133111ebU;
  return z ^ (z >> 31U);
}

constexpr Index cell_number(const Index3& cell, const Index3& cells) {
  return cell[0] + cells[0] * (cell[1] + cells[1] * cell[2]);
}

constexpr std::uint64_t cell_hash(Index number, std::uint64_t bits) {
  return mix(mix(static_cast<std::uint64_t>(number)) ^ bits);
}

}  // namespace halox::kernels
