// Draws a slice of a field as a PNG, from dark at its least value to light at its greatest.
#pragma once

#include <string>
#include <vector>

namespace halox::app {

/// A value for each pixel, from the top row down.
struct Raster {
  int width = 0;
  int height = 0;
  std::vector<double> values{};
};

std::string png_of(const Raster& raster);

}  // namespace halox::app
