#include "app/common/verdict.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <span>

namespace halox::app {
namespace {

constexpr std::size_t most_in_a_message = 10;

template <class Item>
std::string first_few(const std::vector<Item>& items) {
  const std::span shown = std::span(items).first(std::min(items.size(), most_in_a_message));
  const std::size_t rest = items.size() - shown.size();
  return fmt::format("{}{}", fmt::join(shown, ", "), rest > 0 ? fmt::format(" and {} more", rest) : "");
}

std::string text_of(const FailedCheck& failure) {
  if (failure.hosts.empty()) return failure.reason;
  return fmt::format("on {} (rank{} {}): {}", first_few(failure.hosts), failure.ranks.size() > 1 ? "s" : "",
                     first_few(failure.ranks), failure.reason);
}

}  // namespace

void Verdict::add(FailedCheck failure) {
  if (!failure.reason.empty()) failures.push_back(std::move(failure));
}

void Verdict::enforce() const {
  if (failures.empty()) return;
  std::string text = text_of(failures.front());
  for (std::size_t n = 1; n < std::min(failures.size(), most_in_a_message); ++n) {
    text += "\nand " + text_of(failures[n]);
  }
  if (failures.size() > most_in_a_message) {
    text += fmt::format("\nand {} more, which --report lists", failures.size() - most_in_a_message);
  }
  throw Failure(failures.front().status, text);
}

}  // namespace halox::app
