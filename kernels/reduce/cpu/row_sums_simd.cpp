// Reductions over rows of cells, with the same results as BinnedSum::of and Fingerprint::of cell by cell.
#include "kernels/grid/cpu/simd.hpp"
#include "kernels/reduce/cpu/row_sums.hpp"

namespace halox::kernels::HALOX_INSTRUCTION_SET {

constexpr int double_lanes = lanes<double>;

template <class T>
Vector<double> load_as_double(const T* from) {
  return __builtin_convertvector(load<T, double_lanes>(from), Vector<double>);
}

/// Each lane's digits under a given top bin. They are of use only if no term lies above that.
struct LaneSums {
  Bundle<double, BinnedSum::bins> digits{0.0};
  Vector<double> largest{};
};

template <Summand::Kind Kind, class T>
LaneSums sum_lanes(double scale, const T* field, const T* other, const Patch& patch, int top) {
  static_assert(Patch::max_cells * BinnedSum::bin_base <= 0x1p53, "digits are added exactly in doubles");
  const double to_units = BinnedSum::scale_of(top);
  LaneSums sums;
  const auto add = [&](Vector<double> term) {
    const Vector<double> magnitude =
        Kind == Summand::value || Kind == Summand::product ? (term < 0 ? -term : term) : term;
    sums.largest = magnitude > sums.largest ? magnitude : sums.largest;
    Vector<double> rest = term * to_units;
    unroll<BinnedSum::bins>([&](auto bin) {
      const Vector<double> whole = truncate(rest);
      sums.digits.part[bin.value] += whole;
      rest = (rest - whole) * BinnedSum::bin_base;
    });
  };
  for (Index row = 0; row < patch.rows; ++row) {
    const Index end = row * patch.row_pitch + patch.length;
    Index x = row * patch.row_pitch;
    for (; x + double_lanes <= end; x += double_lanes) {
      add(summand_of({Kind, scale}, load_as_double(field + x), load_as_double(other + x)));
    }
    if (x == end) continue;
    std::array<double, double_lanes> last{};
    for (double* term = last.data(); x < end; ++x) *term++ = summand_of<double>({Kind, scale}, field[x], other[x]);
    add(load(last.data()));
  }
  return sums;
}

template <class T>
[[gnu::flatten]] BinnedSum sum_patch(Summand summand, const T* field, const T* other, const Patch& patch,
                                     int least_top) {
  for (BinnedSum sum{.top = least_top};;) {
    const LaneSums sums = [&] {
      if (summand.kind == Summand::value) return sum_lanes<Summand::value>(summand.scale, field, field, patch, sum.top);
      if (summand.kind == Summand::square) {
        return sum_lanes<Summand::square>(summand.scale, field, field, patch, sum.top);
      }
      if (summand.kind == Summand::product) return sum_lanes<Summand::product>(1, field, other, patch, sum.top);
      return sum_lanes<Summand::squared_difference>(summand.scale, field, other, patch, sum.top);
    }();
    double largest = 0;
    for (int lane = 0; lane < double_lanes; ++lane) {
      largest = sums.largest[lane] > largest ? sums.largest[lane] : largest;
    }
    if (std::isinf(largest)) return {.finite = false};
    if (BinnedSum::bin_of(largest) > sum.top) {
      sum.top = BinnedSum::bin_of(largest);
      continue;
    }
    for (int bin = 0; bin < BinnedSum::bins; ++bin) {
      double total = 0;
      for (int lane = 0; lane < double_lanes; ++lane) total += sums.digits.part[bin][lane];
      if (std::isnan(total)) return {.finite = false};
      sum.digits[bin] = static_cast<Index>(total);
    }
    return sum;
  }
}

template <class T>
[[gnu::flatten]] Fingerprint fingerprint_run(const T* field, Index first_number, Index count) {
  Fingerprint total;
  for (Index x = 0; x < count; ++x) total = total + Fingerprint::of(field[x], first_number + x);
  return total;
}

}  // namespace halox::kernels::HALOX_INSTRUCTION_SET

namespace halox::kernels {

template <InstructionSet Set, class T>
RowSums<T> row_sums_for() {
  return {HALOX_INSTRUCTION_SET::sum_patch<T>, HALOX_INSTRUCTION_SET::fingerprint_run<T>};
}

template RowSums<float> row_sums_for<InstructionSet::HALOX_INSTRUCTION_SET, float>();
template RowSums<double> row_sums_for<InstructionSet::HALOX_INSTRUCTION_SET, double>();

}  // namespace halox::kernels
