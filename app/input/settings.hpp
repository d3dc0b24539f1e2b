// A run file, checked. Nothing here depends on the number of ranks. An empty optional means `auto` or absent.
#pragma once

#include <filesystem>

#include "app/equations/equation.hpp"
#include "app/input/files.hpp"
#include "app/input/reference.hpp"
#include "halox/exchange.hpp"
#include "kernels/walls.hpp"

namespace halox::app {

enum class Precision { single, double_ };

inline std::string name_of(Precision precision) { return precision == Precision::single ? "single" : "double"; }

struct GridSettings {
  int axes = 3;
  Index3 cells{1, 1, 1};
  bool per_rank = false;  ///< `cells` is each rank's share.
  std::optional<std::array<double, 3>> length;
  std::array<double, 3> origin{};
  Precision precision = Precision::double_;
  Place cells_place;
  std::optional<Index3> stored_cells;  ///< The whole grid of a checkpoint, which takes the place of `cells` per rank.

  [[nodiscard]] std::optional<Index3> cells_per_rank() const { return per_rank ? std::optional(cells) : std::nullopt; }
  [[nodiscard]] Index cell_bytes() const { return precision == Precision::single ? 4 : 8; }
};

struct FieldSettings {
  std::string name;
  Formula initial;
  std::optional<Formula> rate{};  ///< Exactly if the equation has two time levels.
};

struct WallSettings {
  kernels::WallKind kind = kernels::WallKind::periodic;
  Formula value;
};

using Boundary = std::array<std::array<WallSettings, 2>, 3>;

/// Steps of one length, which follow those of the stretch before.
struct Stretch {
  Index last_step = 0;
  double dt = 0;
};

struct TimeSettings {
  std::optional<Index> steps;
  std::optional<double> end;
  std::optional<double> dt;
  Index check_every = 100;
  std::optional<double> tolerance;
  Place dt_place;
  Place end_place;
  std::vector<Stretch> resumed;  ///< The steps that led to the checkpoint of a restart.
};

enum class BackendKind { cpu, cuda };

struct ParallelSettings {
  std::optional<BackendKind> backend;
  std::vector<int> devices;
  std::optional<Index3> process_grid;
  std::optional<int> threads;
  std::string instruction_set;
  std::optional<std::array<Index, 2>> tile;
  Place process_grid_place;
};

struct ExchangeSettings {
  Options options;
  std::optional<bool> overlap;
  std::optional<int> depth;
};

struct Probe {
  Index3 cell;
  Place place;
};

struct OutputSettings {
  std::filesystem::path directory;  ///< Empty where nothing is written.
  std::optional<Index> every;
  std::optional<Index> checkpoint_every;
  bool images = false;
  std::vector<Probe> probes;
  std::map<std::string, std::string> hints;  ///< For MPI-IO.
};

struct ValidateSettings {
  std::optional<Reference> reference;
  std::optional<std::pair<std::filesystem::path, Place>> snapshot;
  std::vector<std::pair<std::size_t, Formula>> exact;  ///< By the field's number.
  bool serial = false;
  double tolerance = 0;
  std::filesystem::path reference_file;  ///< Of either kind; empty if there is none.

  [[nodiscard]] bool any() const { return reference || snapshot || !exact.empty() || serial; }
};

struct Settings {
  Node document;  ///< With the --set flags applied.
  std::string name;
  GridSettings grid;
  std::string equation_type;
  std::shared_ptr<const Equation> equation;
  std::vector<FieldSettings> fields;
  Boundary boundary;
  TimeSettings time;
  ParallelSettings parallel;
  ExchangeSettings exchange;
  OutputSettings output;
  ValidateSettings validate;
  std::vector<std::string> warnings;
};

struct RunFile {
  std::filesystem::path path;
  std::vector<std::string> overrides{};
};

/// Looks for the mistakes that show only when the problem is worked out.
using FurtherChecks = std::function<void(const Settings&, Mistakes&)>;

/// Throws bad input that lists every mistake. If there are any, but none in the grid, equation, walls or time,
/// `check_further` may add to the list.
Settings read_settings(const RunFile& file, const FileReader& read = read_file,
                       const FurtherChecks& check_further = {});

void check_probes(const Settings& settings, const Index3& cells, Mistakes& mistakes);

/// Only output.directory and the reference's name, whatever mistakes their sections have.
Settings read_paths_alone(const RunFile& file, const FileReader& read);

}  // namespace halox::app
