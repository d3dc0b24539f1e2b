#include "app/input/input_errors.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/common/failure.hpp"
#include "app/common/limits.hpp"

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

void InputErrors::add(const Place& place, const std::string& problem) {
  std::string text = place.says(problem);
  if (std::ranges::find(found_, text, &Error::text) != found_.end()) return;
  if (std::ssize(found_) == limits::errors) raise_under(fmt::format("more than {} input errors", found_.size()));
  found_.push_back({place.origin, std::move(text)});
}

bool InputErrors::attempt(const std::function<void()>& work) {
  try {
    work();
    return true;
  } catch (const Refusal& refusal) {
    add(refusal.place, refusal.problem);
    return false;
  }
}

void InputErrors::warn(const Place& place, const std::string& doubt) {
  if (std::ssize(warnings_) < limits::errors) warnings_.push_back(place.says(doubt));
}

void InputErrors::raise() {
  if (found_.size() == 1) throw bad_input(found_.front().text);
  if (!found_.empty()) raise_under(fmt::format("{} input errors", found_.size()));
}

void InputErrors::raise_under(std::string heading) {
  std::ranges::stable_sort(found_, {}, [](const Error& error) {
    return std::pair(error.origin.source ? *error.origin.source : "", error.origin.line);
  });
  for (const Error& error : found_) heading += "\n  " + error.text;
  throw bad_input(heading);
}

}  // namespace halox::app
