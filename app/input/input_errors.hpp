#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace halox::app {

/// A line of a file, or a --set flag.
struct Origin {
  std::shared_ptr<const std::string> source;
  int line = 0;  ///< From 1; 0 where there is no line to name.

  static Origin of(const std::string& source) { return {std::make_shared<const std::string>(source)}; }
  static Origin first_line_of(const std::string& file) { return {of(file).source, 1}; }
  [[nodiscard]] Origin lines_later(std::ptrdiff_t count) const {
    return {source, line > 0 ? line + static_cast<int>(count) : 0};
  }
};

/// Where a setting was given, so that a message can point at it.
struct Place {
  Origin origin;
  std::string key{};

  /// "run.yaml:3: grid.cells: " and the problem.
  [[nodiscard]] std::string says(const std::string& problem) const;
  /// Throws that as bad input.
  [[noreturn]] void refuse(const std::string& problem) const;
};

/// Collects a file's errors, so that the user can fix them all at once.
class InputErrors {
 public:
  /// Throws them all when there are too many to go on.
  void add(const Place& place, const std::string& problem);
  /// Runs `work`, and notes what a Place refuses in it. Returns whether nothing was refused.
  bool attempt(const std::function<void()>& work);
  [[nodiscard]] std::size_t count() const { return found_.size(); }

  /// For what is allowed, but may not do what its author thinks.
  void warn(const Place& place, const std::string& doubt);
  [[nodiscard]] const std::vector<std::string>& warnings() const { return warnings_; }

  /// Throws bad input if there are any errors.
  void raise();

 private:
  struct Error {
    Origin origin;
    std::string text;
  };

  [[noreturn]] void raise_under(std::string heading);

  std::vector<Error> found_;
  std::vector<std::string> warnings_;
};

}  // namespace halox::app
