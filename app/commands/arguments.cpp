#include "app/commands/arguments.hpp"

#include "app/failure.hpp"
#include "app/output/whole_file.hpp"
#include "app/storage/names.hpp"

namespace halox::app {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void refuse_to_replace(const fs::path& output, const std::string& role) {
  throw bad_input(output.string() + " is " + role + ", which would be lost; write to another file");
}

void refuse_if_same(const fs::path& output, const fs::path& other, const std::string& role) {
  std::error_code ignored;
  if (!fs::is_other(output, ignored) && is_same_file(output, other)) refuse_to_replace(output, role);
}

void check_against_run(const Arguments& arguments, const Settings& settings) {
  refuse_if_same(arguments.report, settings.validate.reference_file, "the run's reference");
  // A summary that is to be written afresh is not read.
  if (settings.validate.snapshot) {
    refuse_if_same(arguments.reference_to_write, settings.validate.reference_file, "the run's reference");
  }
  for (const fs::path& path : {arguments.report, arguments.reference_to_write}) {
    std::error_code ignored;
    for (const fs::path& spelling : {absolute(path, ignored), weakly_canonical(path, ignored)}) {
      if (is_output_name(spelling.filename()) && is_same_file(spelling.parent_path(), settings.output.directory)) {
        refuse_to_replace(path, "one of output.directory's own files");
      }
    }
  }
}

}  // namespace

std::vector<NamedFile> files_named(const Arguments& arguments) {
  return {{arguments.file.path, "the run file"},
          {arguments.report, "the report"},
          {arguments.reference_to_write, "the reference to write"}};
}

void check_outputs(const Arguments& arguments, const Settings* settings) {
  if (!is_stream(arguments.report)) {
    refuse_if_same(arguments.report, arguments.reference_to_write, "also the reference to write");
  }
  if (settings != nullptr) check_against_run(arguments, *settings);
  for (const fs::path& path : {arguments.report, arguments.reference_to_write}) {
    refuse_if_same(path, arguments.file.path, "the run file");
    if (!path.empty()) check_writable(path);
  }
}

}  // namespace halox::app
