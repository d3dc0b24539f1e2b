#include "app/storage/names.hpp"

#include <fmt/format.h>

#include <charconv>
#include <climits>

namespace halox::app {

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

std::string snapshot_name(Index step) { return fmt::format("step_{:06}.h5", step); }

std::optional<Index> step_of_snapshot(const std::string& file_name) {
  Index step = 0;
  std::from_chars(file_name.data() + std::min(file_name.find('_') + 1, file_name.size()),
                  file_name.data() + file_name.size(), step);
  return file_name == snapshot_name(step) ? std::optional(step) : std::nullopt;
}

std::string picture_name(const std::string& stored_field, Index step) {
  return fmt::format("{}_{:06}.png", stored_field, step);
}

bool fits_in_a_picture_name(const std::string& field) {
  constexpr std::size_t room_for_the_step_and_the_draft = 27;
  return stored_name(field).size() + room_for_the_step_and_the_draft <= NAME_MAX;
}

}  // namespace halox::app
