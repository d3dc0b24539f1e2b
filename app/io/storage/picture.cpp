#include "app/io/storage/picture.hpp"

#include <fmt/format.h>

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

constexpr int margin = 12;
constexpr int bar_width = 20;
constexpr int dot = 3;  // Pixels to a dot of the font.
constexpr int letter_width = 4 * dot;
constexpr int letter_height = 5 * dot;
constexpr int longest_label = 11;
constexpr int shortest_bar = 160;
constexpr int labels = 5;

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

/// Three dots by five: an octal digit for each row.
unsigned glyph_of(char letter) {
  constexpr std::string_view letters = "0123456789-+.e";
  constexpr std::array<unsigned, 14> glyphs{075557, 026227, 071747, 071717, 055711, 074717, 074757,
                                            071111, 075757, 075717, 000700, 002720, 000002, 025743};
  const std::size_t found = letters.find(letter);
  return found == std::string_view::npos ? 0 : glyphs[found];
}

struct Canvas {
  int width;
  int height;
  std::vector<Colour> pixels = std::vector<Colour>(static_cast<std::size_t>(width) * height, {255, 255, 255});

  void fill(int left, int top, int across, int down, Colour colour) {
    for (int y = top; y < top + down; ++y) std::fill_n(&pixels[y * width + left], across, colour);
  }

  void write(int left, int top, const std::string& text) {
    for (const char letter : text.substr(0, longest_label)) {
      for (unsigned bit = 0; bit < 15; ++bit) {
        if ((glyph_of(letter) >> (14 - bit) & 1U) != 0) {
          fill(left + static_cast<int>(bit % 3) * dot, top + static_cast<int>(bit / 3) * dot, dot, dot, {});
        }
      }
      left += letter_width;
    }
  }
};

[[maybe_unused]] Canvas draw(const Raster& raster) {
  const auto [least, most] = std::ranges::minmax(raster.values);
  const int bar_left = 2 * margin + raster.width;
  const int bar_height = std::max(raster.height, shortest_bar);
  Canvas canvas{bar_left + bar_width + 2 * margin + longest_label * letter_width, bar_height + 2 * margin};

  std::array<Colour, 256> palette{};
  for (std::size_t n = 0; n < palette.size(); ++n) palette[n] = colour_of(static_cast<double>(n) / 255);
  const double half_range = most / 2 - least / 2;  // The whole range might overflow.
  for (int n = 0; n < raster.width * raster.height; ++n) {
    const double share = half_range > 0 ? (raster.values[n] / 2 - least / 2) / half_range : 0.5;
    canvas.fill(margin + n % raster.width, margin + n / raster.width, 1, 1, palette[std::lround(255 * share)]);
  }
  for (int y = 0; y < bar_height; ++y) {
    canvas.fill(bar_left, margin + y, bar_width, 1, palette[255 - 255 * y / (bar_height - 1)]);
  }
  for (int label = 0; label < labels; ++label) {
    const int y = margin + label * (bar_height - 1) / (labels - 1);
    canvas.fill(bar_left + bar_width, y, margin / 2, 1, {});
    canvas.write(bar_left + bar_width + margin, y - letter_height / 2,
                 fmt::format("{:.4g}", std::lerp(most, least, label / (labels - 1.0))));
  }
  return canvas;
}

}  // namespace

#ifdef HALOX_HAS_PNG
std::string png_of(const Raster& raster) {
  const Canvas canvas = draw(raster);
  png_image image{};
  image.version = PNG_IMAGE_VERSION;
  image.width = canvas.width;
  image.height = canvas.height;
  image.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(image);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&image, bytes.data(), &size, 0, canvas.pixels.data(), 0, nullptr) == 0) {
    throw std::runtime_error(std::string("cannot make a PNG: ") + image.message);
  }
  return bytes.substr(0, size);
}
#else
std::string png_of(const Raster& /*raster*/) { throw std::runtime_error(why_no_png()); }
#endif

}  // namespace halox::app
