#include "app/commands/arguments.hpp"

#include "app/failure.hpp"
#include "app/output/whole_file.hpp"

namespace halox::app {

void check_outputs(const Arguments& arguments, const std::filesystem::path& reference) {
  const auto refuse_if_same = [](const std::filesystem::path& output, const std::filesystem::path& other,
                                 const std::string& role) {
    if (is_stream(output) || !is_same_file(output, other)) return;
    throw bad_input(output.string() + " is " + role + ", which would be lost; write to another file");
  };
  refuse_if_same(arguments.report, arguments.reference_to_write, "also the reference to write");
  refuse_if_same(arguments.report, reference, "the run's reference");
  for (const std::filesystem::path& path : {arguments.report, arguments.reference_to_write}) {
    refuse_if_same(path, arguments.file.path, "the run file");
    if (!path.empty()) check_writable(path);
  }
}

}  // namespace halox::app
