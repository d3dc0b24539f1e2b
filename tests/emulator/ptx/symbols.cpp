#include "tests/emulator/ptx/symbols.hpp"

#include <algorithm>
#include <charconv>

namespace emulator::ptx {
namespace {

constexpr u64 widest_alignment = 16;

u64 round_up(u64 value, u64 multiple) { return (value + multiple - 1) / multiple * multiple; }

/// Returns its offset.
u64 append(u64& top, const Declaration& declaration) {
  const u64 offset = round_up(top, declaration.alignment);
  top = offset + declaration.bytes;
  return offset;
}

std::optional<Operand> special_register(std::string_view name) {
  if (name == "%laneid") return laneid;
  if (name == "_") return sink;
  for (const auto& [prefix, first] : {std::pair<std::string_view, Operand>{"%tid.", tid},
                                      {"%ntid.", ntid},
                                      {"%ctaid.", ctaid},
                                      {"%nctaid.", nctaid}}) {
    const int axis = name.back() - 'x';
    if (name.starts_with(prefix) && name.size() == prefix.size() + 1 && axis >= 0 && axis < 3) return first + axis;
  }
  return std::nullopt;
}

}  // namespace

void Symbols::declare_register(std::string_view name) { scopes_.front().registers[name] = program_.registers++; }

void Symbols::declare_registers(std::string_view prefix, int count) {
  scopes_.front().families[prefix] = {program_.registers, count};
  program_.registers += count;
}

void Symbols::declare(Space space, const Declaration& declaration) {
  if (space == Space::shared) {
    alias(declaration.name, shared(declaration));
  } else if (space == Space::parameter) {
    program_.parameters.push_back({append(program_.parameter_bytes, declaration), declaration.bytes});
    alias(declaration.name, {space, constant(program_.parameters.back().offset)});
  } else {
    u64& top = scopes_.front().frame_top;
    alias(declaration.name, {space, constant(append(top, declaration))});
    program_.frame_bytes = std::max(program_.frame_bytes, round_up(top, sizeof(u64)));
  }
}

Variable Symbols::shared(const Declaration& declaration) {
  if (declaration.bytes == 0) {
    if (!dynamic_shared_) {
      dynamic_shared_ = ~static_cast<int>(program_.constants.size());
      program_.constants.emplace_back();
    }
    return {Space::shared, *dynamic_shared_};
  }
  if (!shared_.contains(declaration.name)) {
    shared_[declaration.name] = {Space::shared, constant(append(program_.shared_bytes, declaration))};
  }
  return shared_.at(declaration.name);
}

void Symbols::place_dynamic_shared_memory() {
  if (!dynamic_shared_) return;
  program_.shared_bytes = round_up(program_.shared_bytes, widest_alignment);
  program_.constants[~*dynamic_shared_].fill(program_.shared_bytes);
}

Operand Symbols::constant(u64 value) {
  const auto [entry, is_new] = constants_.try_emplace(value, ~static_cast<int>(program_.constants.size()));
  if (is_new) program_.constants.emplace_back().fill(value);
  return entry->second;
}

std::optional<Operand> Symbols::find_register(std::string_view name) const {
  const std::string_view prefix = name.substr(0, name.find_last_not_of("0123456789") + 1);
  int number = -1;
  std::from_chars(name.data() + prefix.size(), name.data() + name.size(), number);
  for (const Scope& scope : scopes_) {
    if (scope.registers.contains(name)) return scope.registers.at(name);
    const auto family = scope.families.find(prefix);
    if (family != scope.families.end() && number >= 0 && number < family->second.count) {
      return family->second.first + number;
    }
  }
  return special_register(name);
}

std::optional<Variable> Symbols::find_variable(std::string_view name) {
  for (const Scope& scope : scopes_) {
    if (scope.variables.contains(name)) return scope.variables.at(name);
  }
  if (const std::optional<Declaration> declaration = module_.shared_variable(name)) return shared(*declaration);
  const std::optional<Region> region = module_.variable(name);
  if (!region) return std::nullopt;
  program_.variables.push_back(*region);
  return Variable{Space::global, constant(region->address)};
}

}  // namespace emulator::ptx
