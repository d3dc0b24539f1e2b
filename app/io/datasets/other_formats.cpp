#include "app/io/datasets/other_formats.hpp"

#include <fmt/format.h>

#include <array>
#include <fstream>

namespace halox::app {
namespace {

struct OtherFormat {
  std::string_view first_bytes;
  std::string_view name;
  std::string_view fix;  ///< With a place for the file's name.
};

constexpr std::array<OtherFormat, 7> other_formats{{
    {"CDF", "NetCDF-3", "convert it with nccopy -k nc4 {} converted.nc"},
    {"\x93NUMPY", "NumPy's .npy",
     "convert it with python3 -c \"import h5py, numpy, sys; "
     "h5py.File('converted.h5', 'x').create_dataset('data', data=numpy.load(sys.argv[1]))\" {}"},
    {"PK\3\4", "a zip archive, as NumPy's .npz is",
     "convert it with python3 -c \"import h5py, numpy, sys; "
     "h5py.File('converted.h5', 'x').update(numpy.load(sys.argv[1]))\" {}"},
    {"MATLAB 5", "a MAT-file older than version 7.3", "load {} in MATLAB, and save it with -v7.3"},
    {"\x0e\x03\x13\x01", "HDF4", "convert it with h4toh5 {} converted.h5"},
    {"\x1f\x8b", "compressed as a whole", "unpack it with gunzip {}"},
    {"version https://git-lfs", "only a pointer of Git LFS", "fetch it with git lfs pull --include {}"},
}};

}  // namespace

std::string why_not_hdf5(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) return "the file may not be read; look at its permissions";
  std::string start(32, '\0');
  file.read(start.data(), std::ssize(start));
  if (file.gcount() == 0) return "the file is empty; copy it again";
  if (start.starts_with("\x89HDF") || start.starts_with("MATLAB 7.3")) return "";
  for (const auto& [first_bytes, name, fix] : other_formats) {
    if (start.starts_with(first_bytes)) {
      return fmt::format("the file is {}; {}", name, fmt::format(fmt::runtime(fix), as_shell_word(path)));
    }
  }
  return "the file is not HDF5 or NetCDF-4; load it in Python, and write it with h5py.File('model.h5', 'w')['vp'] = "
         "values";
}

std::string as_shell_word(const std::filesystem::path& path) {
  std::string word = path.string().starts_with('-') ? "'./" : "'";
  for (const char letter : path.string()) word += letter == '\'' ? R"('\'')" : std::string{letter};
  return word + "'";
}

}  // namespace halox::app
