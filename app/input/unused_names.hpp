// A parameter or coefficient that nothing uses is the trace of a slip: a forgotten key, or a misspelt --set.
#pragma once

#include <set>

#include "app/input/value.hpp"

namespace halox::app {

/// The words of those values of a file that --set flags have replaced or removed.
std::set<std::string> words_overridden(const Node& file, const Node& with_flags);

/// For `parameters` or `coefficients`. The file's own entries may stay where only a flag has taken their use away.
void refuse_unused(const Value& section, const std::set<std::string>& used, const std::set<std::string>& overridden);

}  // namespace halox::app
