// Launches each of doctor's checks as a job of its own, so that a crash or a hang is only a result.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "halox/view.hpp"

namespace halox::app {

enum class Finding { works, wrong_data, refused, crashed, hung, not_applicable };

std::string_view name_of(Finding finding);

struct Cell {
  Finding finding = Finding::not_applicable;
  std::string detail{};
  std::string advice{};
};

struct Row {
  std::string name;
  std::string calls;
  bool is_method = false;
  bool uses_windows = false;
  bool takes_device_memory = true;
  bool takes_host_memory = true;
  bool optional = false;        ///< A machine is in good order without it.
  std::array<Cell, 2> cells{};  ///< By Memory.

  [[nodiscard]] const Cell& on(Memory memory) const { return cells[static_cast<std::size_t>(memory)]; }
};

/// The rows of the table, not yet probed.
std::vector<Row> all_checks();

struct RankDescription {
  std::string host;
  std::string gpu;
  std::string claim;
  int visible_gpus = 0;
};

class Prober {
 public:
  /// Starts a first job to learn where the ranks run. Fails if the launcher does not give one job of several ranks.
  /// An empty launcher takes the default. `seconds` is how long a check may be silent.
  Prober(std::string launcher, double seconds);

  [[nodiscard]] const std::string& launcher() const { return launcher_; }
  [[nodiscard]] const std::vector<RankDescription>& ranks() const { return ranks_; }
  [[nodiscard]] bool crosses_nodes() const { return crosses_nodes_; }

  void probe(Row& row) const;

 private:
  [[nodiscard]] Cell probe(const Row& row, Memory memory) const;

  std::string launcher_;
  double seconds_;
  std::vector<RankDescription> ranks_;
  bool crosses_nodes_ = false;
  bool has_gpus_ = true;
};

}  // namespace halox::app
