// CUDA graphs: work that is recorded once, and then launched by one call.
#pragma once

#include <functional>

#include "halox/view.hpp"

namespace halox::kernels {

/// Records, and does not run, what `enqueue` puts in `stream` and in the streams that follow it. Returns the call
/// that launches all of it in `stream`.
std::function<void()> capture(Stream stream, const std::function<void()>& enqueue);

/// While it is, the host may not ask how far the GPU has come.
bool is_capturing(Stream stream);

}  // namespace halox::kernels
