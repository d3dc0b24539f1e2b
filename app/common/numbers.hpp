// Numbers as people write them: 1_000, 1e3, 1.0d-3, 010 (which is ten). The locale plays no part.
#pragma once

#include <optional>
#include <string_view>

#include "halox/box.hpp"

namespace halox::app {

constexpr bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// The length of the unsigned number at the start of `text`; 0 if there is none.
std::size_t number_length(std::string_view text);

/// Empty unless all of `text` is one finite number.
std::optional<double> parse_number(std::string_view text);

/// Whether a comma stands between two digits.
bool has_decimal_comma(std::string_view text);

}  // namespace halox::app
