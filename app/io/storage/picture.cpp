#include "app/io/storage/picture.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <stdexcept>

#include "app/common/build_options.hpp"

#ifdef HALOX_HAS_PNG
#include <png.h>
#endif

namespace halox::app {
namespace {

using Colour = std::array<std::uint8_t, 3>;

/// A path through the Oklab colour space, from dark violet to light yellow, whose lightness rises evenly. Equal
/// steps in value thus look equal, also in grey or to a colour-blind reader.
Colour colour_of(double share) {
  const double lightness = 0.25 + 0.7 * share;
  const double chroma = 0.10 + 0.05 * std::sin(std::numbers::pi * share) + 0.02 * share;
  const double hue = (280 + 185 * share) * std::numbers::pi / 180;
  const double a = chroma * std::cos(hue);
  const double b = chroma * std::sin(hue);
  const double l = std::pow(lightness + 0.39634 * a + 0.21580 * b, 3);
  const double m = std::pow(lightness - 0.10556 * a - 0.06385 * b, 3);
  const double s = std::pow(lightness - 0.08948 * a - 1.29149 * b, 3);
  const auto encoded = [](double linear) {
    linear = std::clamp(linear, 0.0, 1.0);
    return static_cast<std::uint8_t>(
        std::lround(255 * (linear < 0.0031308 ? 12.92 * linear : 1.055 * std::pow(linear, 1 / 2.4) - 0.055)));
  };
  return {encoded(4.07674 * l - 3.30771 * m + 0.23097 * s), encoded(-1.26844 * l + 2.60976 * m - 0.34132 * s),
          encoded(-0.00420 * l - 0.70342 * m + 1.70761 * s)};
}

[[maybe_unused]] std::vector<Colour> pixels_of(const Raster& raster) {
  std::array<Colour, 256> palette{};
  for (std::size_t n = 0; n < palette.size(); ++n) palette[n] = colour_of(static_cast<double>(n) / 255);
  const auto [least, most] = std::ranges::minmax(raster.values);
  const double half_range = most / 2 - least / 2;  // The whole range might overflow.
  std::vector<Colour> pixels;
  for (const double value : raster.values) {
    pixels.push_back(palette[std::lround(255 * (half_range > 0 ? (value / 2 - least / 2) / half_range : 0.5))]);
  }
  return pixels;
}

}  // namespace

#ifdef HALOX_HAS_PNG
std::string png_of(const Raster& raster) {
  const std::vector<Colour> pixels = pixels_of(raster);
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = raster.width;
  image.height = raster.height;
  image.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, pixels.data(), 0, nullptr) == 0) {
    throw std::runtime_error(std::string("cannot make a PNG: ") + image.message);
  }
  return bytes.substr(0, size);
}
#else
std::string png_of(const Raster& /*raster*/) { throw std::runtime_error(why_no_png()); }
#endif

}  // namespace halox::app
