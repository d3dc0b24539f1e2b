#include "tests/emulator/ptx/module.hpp"

#include <algorithm>
#include <cstring>

#include "tests/emulator/ptx/decoder.hpp"

namespace emulator::ptx {
namespace {

/// After an opening brace.
void skip_block(Cursor& cursor) {
  for (int depth = 1; depth > 0;) {
    const std::string_view token = cursor.take();
    if (token == "{") ++depth;
    if (token == "}") --depth;
  }
}

/// Takes tokens up to the first that is `one` or `other`, and returns that.
std::string_view skip_to(Cursor& cursor, std::string_view one, std::string_view other = "") {
  while (true) {
    const std::string_view token = cursor.take();
    if (token == one || token == other) return token;
  }
}

}  // namespace

Module::Module(std::string_view text) : tokens_(tokenize(text)) {
  for (Cursor cursor(tokens_, "a module"); !cursor.at_end();) {
    cursor.begin_statement();
    const std::string_view word = cursor.take();
    if (word == ".entry" || word == ".func") index_function(cursor);
    if (word == ".global" || word == ".const" || word == ".shared") index_variable(cursor);
    if (word == "{") skip_block(cursor);  // A section for the debugger.
  }
}

void Module::index_function(Cursor& cursor) {
  if (cursor.take("(")) skip_to(cursor, ")");
  const std::string_view name = cursor.take();
  if (skip_to(cursor, "{", ";") == ";") return;
  skip_block(cursor);
  functions_[name] = cursor.taken();
}

void Module::index_variable(Cursor& cursor) {
  skip_to(cursor, ";");
  const Tokens tokens = cursor.taken();
  const auto ends_the_name = [](std::string_view token) { return token == "[" || token == "=" || token == ";"; };
  variables_[*std::prev(std::ranges::find_if(tokens, ends_the_name))] = tokens;
}

const Program& Module::kernel(const std::string& name) {
  if (!kernels_.contains(name)) kernels_.emplace(name, decode_kernel(*this, name));
  return kernels_.at(name);
}

Tokens Module::function(std::string_view name) const {
  return functions_.contains(name) ? functions_.at(name) : Tokens{};
}

std::optional<Declaration> Module::shared_variable(std::string_view name) const {
  if (!variables_.contains(name)) return std::nullopt;
  Cursor cursor(variables_.at(name), "a module");
  return cursor.take(".shared") ? std::optional(take_declaration(cursor)) : std::nullopt;
}

std::optional<Region> Module::variable(std::string_view name) {
  if (!variables_.contains(name)) return std::nullopt;
  Cursor cursor(variables_.at(name), "a module");
  const bool writable = cursor.take() == ".global";
  const Declaration declaration = take_declaration(cursor);
  if (declaration.alignment > alignof(Row)) cursor.refuse();

  const auto [stored, is_new] = storage_.try_emplace(name, declaration.bytes / sizeof(Row) + 1);
  auto* const bytes = reinterpret_cast<std::byte*>(stored->second.data());
  if (is_new && cursor.take("=")) {
    cursor.take("{");
    u64 offset = 0;
    do {
      const u64 value = cursor.take_number();
      if (offset >= declaration.bytes) cursor.refuse();
      std::memcpy(bytes + offset, &value, declaration.element_bytes);
      offset += declaration.element_bytes;
    } while (cursor.take(","));
  }
  return Region{reinterpret_cast<u64>(bytes), declaration.bytes, bytes, writable};
}

}  // namespace emulator::ptx
