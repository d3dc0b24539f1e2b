#include "app/expression/operations.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

#include "kernels/runtime/hash.hpp"

namespace halox::app {
namespace {

double negate(double x) { return -x; }
double sign(double x) { return x == 0 ? 0 : (std::isnan(x) ? x : std::copysign(1.0, x)); }
double power(double base, double exponent) { return exponent == 2 ? base * base : std::pow(base, exponent); }
double modulo(double x, double y) { return x - y * std::floor(x / y); }
double least(double a, double b) { return std::isnan(b) ? b : std::min(a, b); }
double greatest(double a, double b) { return std::isnan(b) ? b : std::max(a, b); }

double noise(double seed, double cell_number) {
  if (seed != std::trunc(seed) || std::abs(seed) > 0x1p62) return std::nan("");
  const auto bits = static_cast<std::uint64_t>(static_cast<Index>(seed));
  return static_cast<double>(kernels::cell_hash(static_cast<Index>(cell_number), bits) >> 11U) * 0x1p-53;
}

template <class Operator>
double infix(double a, double b) {
  return static_cast<double>(Operator{}(a, b));
}

template <double (*Function)(double)>
constexpr Operation unary(std::string_view name) {
  return {name, 1, [](double* results, const Operands& operands, Index count) {
            std::transform(operands[0], operands[0] + count, results, Function);
          }};
}

template <double (*Function)(double, double)>
constexpr Operation binary(std::string_view name) {
  return {name, 2, [](double* results, const Operands& operands, Index count) {
            const double* const left = operands[0];
            const double* const right = operands[1];
#pragma omp simd
            for (Index n = 0; n < count; ++n) results[n] = Function(left[n], right[n]);
          }};
}

void choose(double* results, const Operands& operands, Index count) {
  for (Index n = 0; n < count; ++n) results[n] = operands[operands[0][n] != 0 ? 1 : 2][n];
}

void fuse(double* results, const Operands& operands, Index count) {
  for (Index n = 0; n < count; ++n) results[n] = std::fma(operands[0][n], operands[1][n], operands[2][n]);
}

constexpr std::array all_functions{
    unary<::fabs>("abs"),    unary<::acos>("acos"),   unary<::acosh>("acosh"),  unary<::asin>("asin"),
    unary<::asinh>("asinh"), unary<::atan>("atan"),   binary<::atan2>("atan2"), unary<::atanh>("atanh"),
    unary<::ceil>("ceil"),   unary<::cos>("cos"),     unary<::cosh>("cosh"),    unary<::erf>("erf"),
    unary<::erfc>("erfc"),   unary<::exp>("exp"),     unary<::floor>("floor"),  unary<::log>("ln"),
    unary<::log>("log"),     unary<::log10>("log10"), unary<::log2>("log2"),    binary<greatest>("max"),
    binary<least>("min"),    binary<modulo>("mod"),   binary<noise>("noise"),   binary<power>("pow"),
    unary<::rint>("rint"),   unary<::round>("round"), unary<sign>("sign"),      unary<::sin>("sin"),
    unary<::sinh>("sinh"),   unary<::sqrt>("sqrt"),   unary<::tan>("tan"),      unary<::tanh>("tanh")};

constexpr std::array all_operators{binary<infix<std::plus<>>>("+"),
                                   binary<infix<std::minus<>>>("-"),
                                   binary<infix<std::multiplies<>>>("*"),
                                   binary<infix<std::divides<>>>("/"),
                                   binary<power>("^"),
                                   binary<infix<std::less<>>>("<"),
                                   binary<infix<std::greater<>>>(">"),
                                   binary<infix<std::less_equal<>>>("<="),
                                   binary<infix<std::greater_equal<>>>(">="),
                                   binary<infix<std::equal_to<>>>("=="),
                                   binary<infix<std::not_equal_to<>>>("!="),
                                   binary<infix<std::logical_and<>>>("&&"),
                                   binary<infix<std::logical_or<>>>("||"),
                                   unary<negate>("negate"),
                                   Operation{"?", 3, choose},
                                   Operation{"fused", 3, fuse}};

}  // namespace

std::span<const Operation> functions() { return all_functions; }

const Operation* operation_named(std::string_view name) {
  for (const std::span<const Operation> table : {std::span<const Operation>(all_operators), functions()}) {
    if (const auto found = std::ranges::find(table, name, &Operation::name); found != table.end()) return &*found;
  }
  return nullptr;
}

}  // namespace halox::app
