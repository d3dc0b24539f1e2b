// What stands behind the C interface's handle: an Exchange that takes arrays as other languages describe them.
#pragma once

#include "comm/bindings/placed_field.hpp"
#include "comm/exchange/short_lists.hpp"
#include "kernels/runtime/device.hpp"

namespace halox::detail {

class ArrayExchange {
 public:
  /// Collective. The arguments are those of halox_create_for_binding().
  ArrayExchange(MPI_Comm comm, int first_index, const std::string& fault, std::span<const halox_field> fields,
                Options options);

  void start(std::span<const halox_array> arrays, Stream stream);
  void progress() { in_flight().progress(); }
  void wait();
  void accumulate(std::span<const halox_array> arrays, Stream stream) {
    exchange_.accumulate(fields_of(arrays), stream);
  }
  void finish() { exchange_.finish(); }
  void synchronize(Stream stream);

  [[nodiscard]] halox_box interior(int field) const;
  [[nodiscard]] std::vector<halox_box> rim(int field) const;
  [[nodiscard]] halox_path path() const;

 private:
  std::span<const Field> fields_of(std::span<const halox_array> arrays);
  Pending& in_flight();
  [[nodiscard]] int checked(int field) const;

  int first_index_;
  std::vector<PlacedField> placed_;
  Exchange exchange_;
  ShortLists short_lists_;
  std::vector<Field> fields_;
  std::optional<Pending> pending_;
  std::unique_ptr<kernels::Device> device_;  ///< With the next, for synchronize().
  std::unique_ptr<kernels::Queue> queue_;
};

}  // namespace halox::detail
