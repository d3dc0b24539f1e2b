// The `equation` section. app/model/equations/ turns these settings into stencils.
#pragma once

#include <variant>

#include "app/input/description.hpp"
#include "app/input/value.hpp"
#include "kernels/stencil/stencil.hpp"

namespace halox::app {

struct HeatSettings {
  Formula diffusivity;
  Formula source;
  int order = 2;
};

struct PoissonSettings {
  Formula source;
  double omega = 0;
};

struct WaveSettings {
  Formula speed;
  int order = 2;
};

struct CustomSettings {
  kernels::Stencil stencil;
  Formula source;
};

struct EquationSettings {
  std::variant<HeatSettings, PoissonSettings, WaveSettings, CustomSettings> values{};
  Description description{};  ///< Every key with its value, defaults too.
  bool has_time_step = false;
  bool fields_have_a_rate = false;
  std::string type{};
};

/// Empty after an error in `type`.
std::optional<EquationSettings> read_equation(const Value& section, const Scope& scope);

}  // namespace halox::app
