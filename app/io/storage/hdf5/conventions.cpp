#include "app/io/storage/hdf5/conventions.hpp"

#include <cmath>

#include "app/common/words.hpp"

namespace halox::app::hdf5 {
namespace {

/// HDF5 fill values that nobody means as data: NetCDF's defaults for its integers, and the customary marks. Those of
/// 1e20 and more count too.
constexpr std::array marks_of_no_value{-32767.0, 65535.0, -2147483647.0, 4294967295.0, -0x1p63, 0x1p64,
                                       -999.0,   -999.25, -9999.0,       -99999.0,     -32768.0};

bool has_attribute(hid_t object, const char* name) { return checked(H5Aexists(object, name)) > 0; }

std::size_t count_in(hid_t attribute) { return checked(H5Sget_simple_extent_npoints(Id(H5Aget_space(attribute)))); }

bool is_float(hid_t type) { return H5Tget_class(type) == H5T_FLOAT && H5Tget_size(type) <= sizeof(float); }

std::vector<double> numbers_in(hid_t object, const char* name) {
  if (!has_attribute(object, name)) return {};
  const Id attribute(H5Aopen(object, name, H5P_DEFAULT));
  std::vector<double> numbers(count_in(attribute));
  if (!numbers.empty() && H5Aread(attribute, H5T_NATIVE_DOUBLE, numbers.data()) < 0) {
    throw DatasetFault(std::string("has a ") + name + " that is no number; correct that attribute");
  }
  return numbers;
}

std::vector<std::string> texts_in(hid_t object, const char* name) {
  if (!has_attribute(object, name)) return {};
  const Id attribute(H5Aopen(object, name, H5P_DEFAULT));
  const Id type(H5Aget_type(attribute));
  const std::size_t count = count_in(attribute);
  std::vector<std::string> texts;
  if (H5Tget_class(type) != H5T_STRING || count == 0) return texts;
  if (H5Tis_variable_str(type) > 0) {
    std::vector<char*> stored(count);
    checked(H5Aread(attribute, type, static_cast<void*>(stored.data())));
    for (char* const text : stored) {
      texts.emplace_back(text != nullptr ? text : "");
      H5free_memory(text);
    }
    return texts;
  }
  const std::size_t length = H5Tget_size(type);
  std::string all(count * length, '\0');
  checked(H5Aread(attribute, type, all.data()));
  for (std::size_t n = 0; n < count; ++n) {
    texts.push_back(all.substr(n * length, std::min(length, all.find('\0', n * length) - n * length)));
  }
  return texts;
}

std::vector<double> missing_numbers(hid_t dataset) {
  std::vector<double> missing = numbers_in(dataset, "_FillValue");
  if (missing.empty() && has_own_fill_value(dataset)) {
    double fill = 0;
    checked(H5Pget_fill_value(Id(H5Dget_create_plist(dataset)), H5T_NATIVE_DOUBLE, &fill));
    if (std::ranges::count(marks_of_no_value, fill) > 0 || std::abs(fill) >= 1e20) missing.push_back(fill);
  }
  std::ranges::copy(numbers_in(dataset, "missing_value"), std::back_inserter(missing));
  return missing;
}

Encoding encoding_of(hid_t dataset) {
  const Id type(H5Dget_type(dataset));
  Encoding encoding{.missing = missing_numbers(dataset), .is_single = is_float(type) || H5Tget_size(type) <= 2};
  const std::vector<std::string> is_unsigned = texts_in(dataset, "_Unsigned");
  if (H5Tget_class(type) == H5T_INTEGER && !is_unsigned.empty() && lower_case(is_unsigned.front()) == "true") {
    encoding.unsigned_period = std::ldexp(1.0, static_cast<int>(8 * H5Tget_size(type)));
  }
  // Writers often give these in double for a dataset of floats.
  const auto as_stored = [&](double number) { return is_float(type) ? static_cast<float>(number) : number; };
  for (double& number : encoding.missing) number = as_stored(number);
  const auto bound = [&](double number) { return encoding.as_unsigned(as_stored(number)); };
  for (const double least : numbers_in(dataset, "valid_min")) encoding.valid_min = bound(least);
  for (const double most : numbers_in(dataset, "valid_max")) encoding.valid_max = bound(most);
  if (const std::vector<double> range = numbers_in(dataset, "valid_range"); range.size() == 2) {
    encoding.valid_min = bound(range[0]);
    encoding.valid_max = bound(range[1]);
  }

  // Packed values have the type of these two attributes.
  for (const auto& [name, number] : {std::pair{"scale_factor", &encoding.scale}, {"add_offset", &encoding.offset}}) {
    const std::vector<double> given = numbers_in(dataset, name);
    if (given.empty()) continue;
    if (given.size() > 1) throw DatasetFault(std::string("has several numbers as its ") + name + "; unpack it");
    *number = given.front();
    encoding.is_packed = true;
    encoding.is_single = encoding.is_single && is_float(Id(H5Aget_type(Id(H5Aopen(dataset, name, H5P_DEFAULT)))));
  }
  return encoding;
}

/// A scale is a dataset with the coordinates along a dimension, and gives that its name.
void read_scale(hid_t scale, Dimension& dimension) {
  std::array<char, 1024> path{};
  checked(H5Iget_name(scale, path.data(), path.size()));
  const std::vector<std::string> title = texts_in(scale, "NAME");
  const bool has_an_axis_as_title = !title.empty() && title.front().size() == 1;
  dimension.name = has_an_axis_as_title ? title.front() : std::filesystem::path(path.data()).filename().string();
  for (const std::string& axis : texts_in(scale, "axis")) dimension.cf_axis = axis;
  for (const std::string& units : texts_in(scale, "units")) dimension.units = units;
  if (extents_of(scale) != std::vector<hsize_t>{static_cast<hsize_t>(dimension.extent)} || dimension.extent < 2) return;

  std::array<double, 2> first_two{};
  const auto [in_file, in_memory] = select(scale, {{}, {2, 1, 1}});
  if (H5Dread(scale, H5T_NATIVE_DOUBLE, in_memory, in_file, H5P_DEFAULT, first_two.data()) < 0) {
    return;  // It may hold text.
  }
  const Encoding encoding = encoding_of(scale);
  dimension.step = encoding.value_of(first_two[1]) - encoding.value_of(first_two[0]);
}

std::vector<Dimension> dimensions_of(hid_t dataset) {
  std::vector<Dimension> dimensions;
  for (const hsize_t extent : extents_of(dataset)) dimensions.push_back({static_cast<Index>(extent)});
  if (has_attribute(dataset, "DIMENSION_LIST")) {
    const Id list(H5Aopen(dataset, "DIMENSION_LIST", H5P_DEFAULT));
    std::vector<hvl_t> scales(count_in(list));
    checked(H5Aread(list, Id(H5Tvlen_create(H5T_STD_REF_OBJ)), scales.data()));
    for (std::size_t n = 0; n < scales.size(); ++n) {
      if (n < dimensions.size() && scales[n].len > 0) {
        read_scale(Id(H5Rdereference2(dataset, H5P_DEFAULT, H5R_OBJECT, scales[n].p)), dimensions[n]);
      }
      H5free_memory(scales[n].p);
    }
  }
  const std::vector<std::string> labels = texts_in(dataset, "DIMENSION_LABELS");
  for (std::size_t n = 0; n < std::min(labels.size(), dimensions.size()); ++n) {
    if (!labels[n].empty()) dimensions[n].name = labels[n];
  }
  return dimensions;
}

std::optional<double> interval_of_traces(hid_t file) {
  if (!has_attribute(file, "receivers") || !has_attribute(file, "problem")) return std::nullopt;
  const std::vector<double> time = numbers_in(file, "time");
  const std::vector<double> step = numbers_in(file, "step");
  return time.empty() || step.empty() || step[0] == 0 ? std::nullopt : std::optional(time[0] / step[0]);
}

}  // namespace

bool has_own_fill_value(hid_t dataset) {
  H5D_fill_value_t kind{};
  checked(H5Pfill_value_defined(Id(H5Dget_create_plist(dataset)), &kind));
  return kind == H5D_FILL_VALUE_USER_DEFINED;
}

DatasetDescription describe(hid_t file, hid_t dataset) {
  return {dimensions_of(dataset), encoding_of(dataset), has_attribute(dataset, "MATLAB_class"),
          interval_of_traces(file)};
}

}  // namespace halox::app::hdf5
