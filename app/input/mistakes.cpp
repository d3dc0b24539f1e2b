#include "app/input/mistakes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/failure.hpp"
#include "app/input/limits.hpp"

namespace halox::app {
namespace {

struct Refusal : Failure {
  Refusal(const Place& place, const std::string& problem)
      : Failure(bad_input(place.says(problem))), place(place), problem(problem) {}

  Place place;
  std::string problem;
};

}  // namespace

std::string Place::says(const std::string& problem) const {
  std::string text;
  if (origin.source) text = *origin.source + (origin.line > 0 ? fmt::format(":{}: ", origin.line) : ": ");
  return text + (key.empty() ? "" : key + ": ") + problem;
}

void Place::refuse(const std::string& problem) const { throw Refusal(*this, problem); }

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
  } catch (const Refusal& refusal) {
    add(refusal.place, refusal.problem);
    return false;
  }
}

void Mistakes::warn(const Place& place, const std::string& doubt) {
  if (std::ssize(warnings_) < limits::mistakes) warnings_.push_back(place.says(doubt));
}

void Mistakes::raise() {
  if (found_.size() == 1) throw bad_input(found_.front().text);
  if (!found_.empty()) raise_under(fmt::format("{} mistakes", found_.size()));
}

void Mistakes::raise_under(std::string heading) {
  std::ranges::stable_sort(found_, {}, [](const Mistake& mistake) {
    return std::pair(mistake.origin.source ? *mistake.origin.source : "", mistake.origin.line);
  });
  for (const Mistake& mistake : found_) heading += "\n  " + mistake.text;
  throw bad_input(heading);
}

}  // namespace halox::app
