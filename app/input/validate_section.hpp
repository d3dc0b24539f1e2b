#pragma once

#include "app/input/settings.hpp"

namespace halox::app {

/// What is needed to read a second file that the run file names.
struct Reading {
  const RunFile& file;
  const FileReader& read;
  InputErrors& errors;
};

/// Reads `validate`, and the reference that it names. The other sections must have been read.
ValidateSettings read_validate(const Value& section, const Settings& settings, Scope scope, const Reading& reading);

/// The message for a written reference that belongs to another problem; empty if it does not.
std::string mismatch_of(const Reference& reference, const Settings& settings, const std::string& cells);

}  // namespace halox::app
