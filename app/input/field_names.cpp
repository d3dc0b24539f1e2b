#include "app/input/field_names.hpp"

#include <fmt/format.h>

#include <climits>

#include "app/common/limits.hpp"
#include "app/common/words.hpp"

namespace halox::app {

bool is_field_name(const std::string& name) {
  return !name.empty() && std::ssize(name) <= limits::name_length && std::ranges::none_of(name, is_control) &&
         name.find("\ufffe") == std::string::npos && name.find("\uffff") == std::string::npos;
}

std::string stored_name(const std::string& field) {
  std::string name;
  for (std::size_t n = 0; n < field.size(); ++n) {
    const char letter = field[n];
    const bool at_an_end = n == 0 || n + 1 == field.size();
    const bool special = std::string_view("/\\%:").find(letter) != std::string_view::npos ||
                         (n == 0 && letter == '.') || (at_an_end && letter == ' ');
    name += special ? fmt::format("%{:02X}", static_cast<int>(letter)) : std::string(1, letter);
  }
  return name;
}

bool fits_in_a_picture_name(const std::string& field) {
  constexpr std::size_t room_for_the_step = 21;
  return stored_name(field).size() + room_for_the_step <= NAME_MAX;
}

}  // namespace halox::app
