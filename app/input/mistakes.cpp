#include "app/input/mistakes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/failure.hpp"
#include "app/input/limits.hpp"

namespace halox::app {

std::string Place::says(const std::string& problem) const {
  std::string text;
  if (origin.source) text = *origin.source + (origin.line > 0 ? fmt::format(":{}: ", origin.line) : ": ");
  return text + (key.empty() ? "" : key + ": ") + problem;
}

void Mistakes::add(const Place& place, const std::string& problem) {
  std::string text = place.says(problem);
  if (std::ranges::find(shown_, text, &Mistake::text) != shown_.end()) return;
  ++count_;
  if (std::ssize(shown_) < limits::mistakes_shown) shown_.push_back({place.origin, std::move(text)});
}

void Mistakes::raise() {
  if (count_ == 0) return;
  if (count_ == 1) throw bad_input(shown_.front().text);
  std::ranges::stable_sort(shown_, {}, [](const Mistake& mistake) {
    return std::pair(mistake.origin.source ? *mistake.origin.source : "", mistake.origin.line);
  });
  std::string message = fmt::format("{} mistakes", count_);
  for (const Mistake& mistake : shown_) message += "\n  " + mistake.text;
  if (count_ > shown_.size()) message += fmt::format("\n  and {} more", count_ - shown_.size());
  throw bad_input(message);
}

}  // namespace halox::app
