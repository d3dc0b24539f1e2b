// How a dataset's stored numbers stand for its values, by the attributes of NetCDF and the CF conventions.
#pragma once

#include <algorithm>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "halox/box.hpp"

namespace halox::app {

struct Encoding {
  double unsigned_period = 0;     ///< 2^bits, where signed integers stand for unsigned ones.
  std::vector<double> missing{};  ///< The stored numbers that mark a cell without a value.
  double valid_min = -std::numeric_limits<double>::infinity();
  double valid_max = std::numeric_limits<double>::infinity();
  bool is_packed = false;
  double scale = 1;
  double offset = 0;
  bool is_single = false;  ///< The values are those of a float.

  [[nodiscard]] double as_unsigned(double number) const { return number < 0 ? number + unsigned_period : number; }

  [[nodiscard]] bool is_missing(double number) const {
    return as_unsigned(number) < valid_min || as_unsigned(number) > valid_max ||
           std::ranges::find(missing, number) != missing.end();
  }

  [[nodiscard]] double value_of(double number) const {
    number = as_unsigned(number);
    if (!is_packed) return number;
    if (!is_single) return number * scale + offset;
    return static_cast<float>(number) * static_cast<float>(scale) + static_cast<float>(offset);
  }
};

}  // namespace halox::app
