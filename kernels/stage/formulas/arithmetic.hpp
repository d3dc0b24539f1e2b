// The operators of a stage's formulas. A Value is a float or a double, or on the CPU a vector of them.
//
// This folder is compiled into halox and is also pasted into generated source, so it includes no standard header.
#pragma once

#include "kernels/stage/formulas/primitives.hpp"

namespace halox::kernels::portable {

template <class Value, class Condition>
HALOX_FUNCTION Value one_if(Condition condition) {
  return condition ? Value{} + 1 : Value{};
}

// clang-format off
template <class Value> HALOX_FUNCTION Value copy(Value a) { return a; }
template <class Value> HALOX_FUNCTION Value negate(Value a) { return -a; }
template <class Value> HALOX_FUNCTION Value add(Value a, Value b) { return a + b; }
template <class Value> HALOX_FUNCTION Value subtract(Value a, Value b) { return a - b; }
template <class Value> HALOX_FUNCTION Value multiply(Value a, Value b) { return a * b; }
template <class Value> HALOX_FUNCTION Value divide(Value a, Value b) { return a / b; }

template <class Value> HALOX_FUNCTION Value less(Value a, Value b) { return one_if<Value>(a < b); }
template <class Value> HALOX_FUNCTION Value greater(Value a, Value b) { return one_if<Value>(a > b); }
template <class Value> HALOX_FUNCTION Value at_most(Value a, Value b) { return one_if<Value>(a <= b); }
template <class Value> HALOX_FUNCTION Value at_least(Value a, Value b) { return one_if<Value>(a >= b); }
template <class Value> HALOX_FUNCTION Value equal(Value a, Value b) { return one_if<Value>(a == b); }
template <class Value> HALOX_FUNCTION Value unequal(Value a, Value b) { return one_if<Value>(a != b); }
template <class Value> HALOX_FUNCTION Value both(Value a, Value b) { return one_if<Value>(a != 0 && b != 0); }
template <class Value> HALOX_FUNCTION Value either(Value a, Value b) { return one_if<Value>(a != 0 || b != 0); }
template <class Value> HALOX_FUNCTION Value choose(Value test, Value a, Value b) { return test != 0 ? a : b; }

// These keep a NaN, so that a run that blows up cannot hide it. Only a NaN differs from itself.
// NOLINTBEGIN(misc-redundant-expression)
template <class Value> HALOX_FUNCTION Value least(Value a, Value b) { return b < a || b != b ? b : a; }
template <class Value> HALOX_FUNCTION Value greatest(Value a, Value b) { return b > a || b != b ? b : a; }
// NOLINTEND(misc-redundant-expression)
template <class Value> HALOX_FUNCTION Value magnitude(Value a) { return a <= 0 ? Value{} - a : a; }
template <class Value> HALOX_FUNCTION Value sign(Value a) { return a > 0 ? Value{} + 1 : (a < 0 ? Value{} - 1 : a + 0); }
// clang-format on

HALOX_FUNCTION double mod(double a, double b) { return a - b * floor(a / b); }

}  // namespace halox::kernels::portable
