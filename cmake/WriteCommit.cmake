# Writes the source of source_commit() to OUTPUT, for the checkout at ROOT. It leaves the file alone while that holds.
set(commit "")
if(EXISTS "${ROOT}/.git") # An unpacked archive may lie inside another project's checkout.
  execute_process(COMMAND git describe --always --dirty=+changes --exclude=* WORKING_DIRECTORY "${ROOT}"
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(commit STREQUAL "")
  set(commit "not known")
endif()
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT [[
#include "app/common/build_options.hpp"

const char* halox::app::source_commit() { return "@commit@"; }
]])
