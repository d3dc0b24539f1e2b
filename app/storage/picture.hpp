// Draws a slice of a field as a PNG, with a colour scale beside it.
#pragma once

#include <string>
#include <vector>

namespace halox::app {

/// Empty if this build has libpng; else a message that names the CMake option.
std::string why_no_png();

/// A value for each pixel, from the top row down.
struct Raster {
  int width = 0;
  int height = 0;
  std::vector<double> values{};
};

std::string png_of(const Raster& raster);

}  // namespace halox::app
