// What the command line asks for.
#pragma once

#include "app/input/settings.hpp"

namespace halox::app {

struct Arguments {
  RunFile file;
  std::filesystem::path report{};
  bool quiet = false;
  bool restart = false;  ///< For run, as are the next two.
  bool overwrite = false;
  std::filesystem::path reference_to_write{};
  int ranks = 1;           ///< For check.
  std::string launcher{};  ///< For doctor, as is the next.
  double check_seconds = 10;
  std::vector<Index> edges{16, 32, 64, 128, 256};  ///< For bench.
};

std::vector<NamedFile> files_named(const Arguments& arguments);

/// Fails now if a file that the flags name could not be written at the end, or would replace another that matters.
void check_outputs(const Arguments& arguments, const Settings* settings = nullptr);

}  // namespace halox::app
