// The operations of formulas/, for the evaluators that call them by number or by name.
#pragma once

// A TEMPLATE works in any precision, and a FUNCTION in double.
// clang-format off
#define HALOX_OPERATIONS(TEMPLATE, FUNCTION)                                                                     \
  TEMPLATE(copy)     TEMPLATE(negate)   TEMPLATE(add)       TEMPLATE(subtract) TEMPLATE(multiply)                \
  TEMPLATE(divide)   TEMPLATE(less)     TEMPLATE(greater)   TEMPLATE(at_most)  TEMPLATE(at_least)                \
  TEMPLATE(equal)    TEMPLATE(unequal)  TEMPLATE(both)      TEMPLATE(either)   TEMPLATE(choose)                  \
  TEMPLATE(least)    TEMPLATE(greatest) TEMPLATE(magnitude) TEMPLATE(sign)                                       \
  FUNCTION(acos)     FUNCTION(acosh)    FUNCTION(asin)      FUNCTION(asinh)    FUNCTION(atan)  FUNCTION(atan2)   \
  FUNCTION(atanh)    FUNCTION(ceil)     FUNCTION(cos)       FUNCTION(cosh)     FUNCTION(erf)   FUNCTION(erfc)    \
  FUNCTION(exp)      FUNCTION(floor)    FUNCTION(log)       FUNCTION(log10)    FUNCTION(log2)  FUNCTION(mod)     \
  FUNCTION(pow)      FUNCTION(rint)     FUNCTION(round)     FUNCTION(sin)      FUNCTION(sinh)  FUNCTION(sqrt)    \
  FUNCTION(tan)      FUNCTION(tanh)
// clang-format on
