// The `equation` section. app/model/equation.cpp turns these settings into stencils.
#pragma once

#include <variant>

#include "app/input/description.hpp"
#include "app/input/value.hpp"
#include "kernels/stage/stencil.hpp"

namespace halox::app {

enum class FaceMean { harmonic, arithmetic };

struct HeatSettings {
  Formula diffusivity;
  Formula source;
  int order = 2;
  FaceMean face_mean = FaceMean::harmonic;
};

/// Heat or Poisson, where `solver` or `time.scheme` asks for it.
struct ImplicitSettings : HeatSettings {
  bool is_steady = false;
};

struct PoissonSettings {
  Formula source;
  double omega = 0;
  Formula diffusivity;  ///< These two are for an implicit solve.
  FaceMean face_mean;
};

struct WaveSettings {
  Formula speed;
  int order = 2;
};

struct CustomSettings {
  kernels::Stencil stencil;
  Formula source;
};

/// Formulas by the number of their field.
using StageSettings = std::vector<std::pair<std::size_t, Formula>>;

struct SystemSettings {
  std::vector<StageSettings> stages;
  int order = 2;
  Place place;  ///< Of the stages.
};

struct EquationSettings {
  std::variant<HeatSettings, PoissonSettings, WaveSettings, CustomSettings, SystemSettings, ImplicitSettings> values{};
  Description description{};  ///< Every key with its value, defaults too.
  bool has_time_step = false;
  bool fields_have_a_rate = false;
  int order = 2;  ///< Of laplacian() in formulas.
  std::string type{};

  [[nodiscard]] const SystemSettings* system() const { return std::get_if<SystemSettings>(&values); }
};

/// Empty after an error in `type`.
std::optional<EquationSettings> read_equation(const Value& section, const Scope& scope);

}  // namespace halox::app
