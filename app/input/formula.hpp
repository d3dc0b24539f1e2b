// Formulas in run files. They are evaluated on the host, in double, so every back end starts from the same bits.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <stdexcept>

#include "app/input/mistakes.hpp"
#include "app/mesh.hpp"

namespace halox::app {

struct Parameters {
  std::map<std::string, double> values{};
  std::set<std::string> used{};  ///< By the formulas read so far.
};

/// The names that a formula may use, beside pi and the functions.
struct Scope {
  Parameters* parameters = nullptr;
  int axes = 0;  ///< With none, only constant formulas.
  bool has_time = false;
  bool axes_known = true;  ///< False after a mistake in the grid, when `axes` is only the most that there can be.

  [[nodiscard]] Scope of_constants() const { return {parameters}; }
};

struct FormulaError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

class Formula {
 public:
  Formula() = default;
  explicit Formula(double constant, Place place = {});
  /// Throws FormulaError.
  Formula(std::string_view text, const Scope& scope, Place place);

  /// Without spaces, with numbers in one spelling, and with parameters replaced by their values.
  [[nodiscard]] const std::string& canonical() const { return canonical_; }
  [[nodiscard]] const Place& place() const { return place_; }
  [[nodiscard]] bool varies_along(int axis) const { return varies_along_[axis]; }
  [[nodiscard]] bool varies_in_space() const { return varies_along_[0] || varies_along_[1] || varies_along_[2]; }

 private:
  std::string canonical_ = "0";
  Place place_;
  std::array<bool, 3> varies_along_{};
};

/// Evaluates one formula, on one thread.
class Evaluator {
 public:
  Evaluator(const Formula& formula, const Mesh& mesh, double time = 0);
  Evaluator(const Evaluator&) = delete;
  Evaluator& operator=(const Evaluator&) = delete;
  ~Evaluator();

  /// At the centre of a cell, which may be a ghost. Periodic axes are wrapped.
  double at(const Index3& cell);
  /// On the wall that `ghost` lies beyond along `axis`.
  double on_wall(Index3 ghost, int axis);

 private:
  struct Parser;

  void move_to(Index3 cell);

  Mesh mesh_;
  std::unique_ptr<Parser> parser_;
};

/// Whether a parameter cannot have this name.
bool is_built_in(const std::string& name);
bool is_name(std::string_view text);

}  // namespace halox::app
