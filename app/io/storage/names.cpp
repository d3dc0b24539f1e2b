#include "app/io/storage/names.hpp"

#include <fmt/format.h>

#include <charconv>
#include <regex>

namespace halox::app {
namespace {

Index step_in(const std::string& file_name) {
  Index step = 0;
  std::from_chars(file_name.data() + (file_name.rfind('_') + 1), file_name.data() + file_name.size(), step);
  return step;
}

}  // namespace

std::string snapshot_name(Index step) { return fmt::format("step_{:06}.h5", step); }

std::optional<Index> step_of_snapshot(const std::string& file_name) {
  const Index step = step_in(file_name);
  return file_name == snapshot_name(step) ? std::optional(step) : std::nullopt;
}

std::string picture_name(const std::string& stored_field, Index step) {
  return fmt::format("{}_{:06}.png", stored_field, step);
}

std::string draft_name(const std::string& file_name) { return "." + file_name + ".part"; }

// Open MPI keeps two files of its own for each rank beside an open one, and a kill leaves them.
bool is_draft_name(const std::string& file_name) {
  static const std::regex draft(
      R"(\.(checkpoint|traces|step_\d{6,})\.h5\.part(\.(meta)?data\.\d+)?|\.halox-[0-9a-f]{16}\.part)");
  return file_name.starts_with('.') && std::regex_match(file_name, draft);
}

bool is_output_name(const std::string& file_name) {
  const std::size_t before_step = file_name.rfind('_');
  const bool is_picture = before_step != std::string::npos &&
                          file_name == picture_name(file_name.substr(0, before_step), step_in(file_name));
  return is_picture || step_of_snapshot(file_name) || is_draft_name(file_name) || file_name == checkpoint_name ||
         file_name == traces_name || file_name == series_name || file_name == journal_name ||
         file_name == traces_journal_name || file_name == lock_name;
}

}  // namespace halox::app
