// Reductions over one run of cells, with the same results as BinnedSum::of and Fingerprint::of cell by cell.
#pragma once

#include "kernels/runtime/cpu/parallel.hpp"
#include "kernels/stencil/cpu/simd.hpp"
#include "kernels/stencil/statistics.hpp"

namespace halox::kernels::HALOX_INSTRUCTION_SET {

constexpr int double_lanes = lanes<double>;

template <class T>
Vector<double> load_as_double(const T* from) {
  return __builtin_convertvector(load<T, double_lanes>(from), Vector<double>);
}

/// Two passes in the cache: one for the top bin, one for the digits.
template <class T>
[[gnu::flatten]] BinnedSum sum_run(Summand summand, const T* field, const T* other, Index count) {
  static_assert(Runs::max_length * BinnedSum::bin_base <= 0x1p53, "digits are added exactly in doubles");
  if (summand.kind != Summand::squared_difference) other = field;

  alignas(vector_bytes) std::array<double, Runs::max_length + double_lanes> terms;
  Index x = 0;
  for (; x + double_lanes <= count; x += double_lanes) {
    store(&terms[x], summand_of(summand, load_as_double(field + x), load_as_double(other + x)));
  }
  store(&terms[x], Vector<double>{});
  for (; x < count; ++x) terms[x] = summand_of<double>(summand, field[x], other[x]);

  Vector<double> largest{};
  Vector<double> zero_if_finite{};
  for (x = 0; x < count; x += double_lanes) {
    const Vector<double> term = load(&terms[x]);
    const Vector<double> magnitude = term < 0 ? -term : term;
    largest = magnitude > largest ? magnitude : largest;
    zero_if_finite += term * 0;
  }
  double magnitude = 0;
  for (int lane = 0; lane < double_lanes; ++lane) {
    if (zero_if_finite[lane] != 0) return {.finite = false};
    magnitude = largest[lane] > magnitude ? largest[lane] : magnitude;
  }

  BinnedSum sum{.top = BinnedSum::bin_of(magnitude)};
  const double scale = BinnedSum::scale_of(sum.top);
  Bundle<double, BinnedSum::bins> digits(0.0);
  for (x = 0; x < count; x += double_lanes) {
    Vector<double> rest = load(&terms[x]) * scale;
    unroll<BinnedSum::bins>([&](auto bin) {
      const Vector<double> whole = truncate(rest);
      digits.part[bin.value] += whole;
      rest = (rest - whole) * BinnedSum::bin_base;
    });
  }
  for (int bin = 0; bin < BinnedSum::bins; ++bin) {
    double total = 0;
    for (int lane = 0; lane < double_lanes; ++lane) total += digits.part[bin][lane];
    sum.digits[bin] = static_cast<Index>(total);
  }
  return sum;
}

template <class T>
[[gnu::flatten]] Fingerprint fingerprint_run(const T* field, Index first_number, Index count) {
  Fingerprint total;
  for (Index x = 0; x < count; ++x) total = total + Fingerprint::of(field[x], first_number + x);
  return total;
}

}  // namespace halox::kernels::HALOX_INSTRUCTION_SET
