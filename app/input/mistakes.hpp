#pragma once

#include <memory>
#include <string>
#include <vector>

namespace halox::app {

/// A line of a file, or a --set flag.
struct Origin {
  std::shared_ptr<const std::string> source;
  int line = 0;  ///< From 1; 0 where there is no line to name.

  static Origin of(const std::string& source) { return {std::make_shared<const std::string>(source)}; }
  [[nodiscard]] Origin at(int other_line) const { return {source, other_line}; }
};

/// Where a setting was given, so that a message can point at it.
struct Place {
  Origin origin;
  std::string key{};

  /// "run.yaml:3: grid.cells: " and the problem.
  [[nodiscard]] std::string says(const std::string& problem) const;
};

/// Collects a file's mistakes, so that the user can mend them all at once.
class Mistakes {
 public:
  void add(const Place& place, const std::string& problem);
  [[nodiscard]] std::size_t count() const { return count_; }

  /// Throws bad input if there are any.
  void raise();

 private:
  struct Mistake {
    Origin origin;
    std::string text;
  };
  std::vector<Mistake> shown_;
  std::size_t count_ = 0;
};

}  // namespace halox::app
