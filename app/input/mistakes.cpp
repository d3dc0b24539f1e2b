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
  if (std::ranges::find(found_, text, &Mistake::text) != found_.end()) return;
  if (std::ssize(found_) == limits::mistakes) raise_under(fmt::format("more than {} mistakes", found_.size()));
  found_.push_back({place.origin, std::move(text)});
}

bool Mistakes::attempt(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Failure& failure) {
    if (failure.status != Status::bad_input) throw;
    add({}, failure.what());
    return false;
  }
}

void Mistakes::raise() {
  if (found_.size() == 1) throw bad_input(found_.front().text);
  if (!found_.empty()) raise_under(fmt::format("{} mistakes", found_.size()));
}

void Mistakes::raise_under(std::string heading) {
  std::ranges::stable_sort(found_, {}, [](const Mistake& mistake) {
    const Origin& origin = mistake.origin;
    return std::tuple(!origin.source, origin.source ? *origin.source : "", origin.line);
  });
  for (const Mistake& mistake : found_) heading += "\n  " + mistake.text;
  throw bad_input(heading);
}

}  // namespace halox::app
