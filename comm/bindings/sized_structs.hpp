// Copies the structures of halox.h between the library and a program that was compiled with another version of it.
#pragma once

#include <algorithm>
#include <cstring>
#include <span>

#include "halox/error.hpp"
#include "halox/halox.h"

namespace halox::detail {

template <class Thing>
Thing& given(Thing* pointer, const char* name = "the exchange") {
  if (pointer == nullptr) throw UsageError(std::string(name) + " is null; it has not been made, or is gone");
  return *pointer;
}

/// Fills `ours` from the start of `theirs`, and the rest of it with zeros.
inline void copy_members(std::span<const std::byte> theirs, std::span<std::byte> ours) {
  const std::size_t common = std::min(theirs.size(), ours.size());
  if (std::ranges::any_of(theirs.subspan(common), [](std::byte one) { return one != std::byte{}; })) {
    throw UsageError("this program sets a member that only a later halox.h has; run it with that halox's library");
  }
  std::ranges::fill(ours, std::byte{});
  std::memcpy(ours.data(), theirs.data(), common);
}

/// Item `n` of an array of structures of `size` bytes.
inline std::span<const std::byte> bytes_of_item(const void* items, std::int64_t size, int n) {
  return {static_cast<const std::byte*>(items) + n * size, static_cast<std::size_t>(size)};
}

template <class Struct>
Struct read_struct(const Struct* items, std::int64_t size, int n = 0) {
  Struct ours;
  copy_members(bytes_of_item(items, size, n), std::as_writable_bytes(std::span(&ours, 1)));
  return ours;
}

/// A field begins with an array, so its other members move when that grows.
inline halox_field read_field(const halox_field* fields, const halox_sizes& sizes, int n) {
  halox_field field;
  const std::span<const std::byte> theirs = bytes_of_item(fields, sizes.field, n);
  const std::span<std::byte> ours = std::as_writable_bytes(std::span(&field, 1));
  copy_members(theirs.first(sizes.array), ours.first(sizeof(halox_array)));
  copy_members(theirs.subspan(sizes.array), ours.subspan(sizeof(halox_array)));
  return field;
}

template <class Struct>
void write_struct(const Struct& ours, Struct* theirs, std::size_t size) {
  std::memset(theirs, 0, size);
  std::memcpy(theirs, &ours, std::min(size, sizeof ours));
}

}  // namespace halox::detail
