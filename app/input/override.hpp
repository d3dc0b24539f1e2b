#pragma once

#include "app/input/document.hpp"

namespace halox::app {

/// Applies one --set KEY=VALUE.
void apply_override(Node& root, const std::string& assignment, InputErrors& errors);

}  // namespace halox::app
