#include "app/input/formula.hpp"

#include <fmt/format.h>
#include <muParser.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "app/input/formula_syntax.hpp"
#include "app/input/numbers.hpp"
#include "kernels/statistics.hpp"

namespace halox::app {
namespace {

thread_local Index cell_at_hand = 0;

double noise(double seed) {
  if (seed != std::trunc(seed) || std::abs(seed) > 0x1p62) return std::nan("");
  const auto bits = static_cast<std::uint64_t>(static_cast<Index>(seed));
  return static_cast<double>(kernels::cell_hash(cell_at_hand, bits) >> 11U) * 0x1p-53;
}

double power(double base, double exponent) { return exponent == 2 ? base * base : std::pow(base, exponent); }

template <class Better>
double extreme(const double* values, int count) {
  if (std::any_of(values, values + count, [](double value) { return std::isnan(value); })) return std::nan("");
  return *std::min_element(values, values + count, Better{});
}

template <class Operation>
double binary(double a, double b) {
  return static_cast<double>(Operation{}(a, b));
}

// muparser's own operators are rearranged by its optimiser, which turns i/10 into i*0.1 and so moves a jump.
void define_operators(mu::Parser& parser) {
  parser.EnableBuiltInOprt(false);
  const auto define = [&](const char* name, mu::fun_type2 operation, unsigned precedence) {
    parser.DefineOprt(name, operation, precedence, precedence == mu::prPOW ? mu::oaRIGHT : mu::oaLEFT, true);
  };
  define("^", power, mu::prPOW);
  define("*", binary<std::multiplies<>>, mu::prMUL_DIV);
  define("/", binary<std::divides<>>, mu::prMUL_DIV);
  define("+", binary<std::plus<>>, mu::prADD_SUB);
  define("-", binary<std::minus<>>, mu::prADD_SUB);
  define("<", binary<std::less<>>, mu::prCMP);
  define(">", binary<std::greater<>>, mu::prCMP);
  define("<=", binary<std::less_equal<>>, mu::prCMP);
  define(">=", binary<std::greater_equal<>>, mu::prCMP);
  define("==", binary<std::equal_to<>>, mu::prCMP);
  define("!=", binary<std::not_equal_to<>>, mu::prCMP);
  define("&&", binary<std::logical_and<>>, mu::prLAND);
  define("||", binary<std::logical_or<>>, mu::prLOR);
}

void define_functions(mu::Parser& parser) {
  parser.ClearFun();
  const std::initializer_list<std::pair<const char*, mu::fun_type1>> of_one_number{
      {"sin", ::sin},     {"cos", ::cos},     {"tan", ::tan},   {"asin", ::asin}, {"acos", ::acos},
      {"atan", ::atan},   {"sinh", ::sinh},   {"cosh", ::cosh}, {"tanh", ::tanh}, {"asinh", ::asinh},
      {"acosh", ::acosh}, {"atanh", ::atanh}, {"exp", ::exp},   {"log", ::log},   {"ln", ::log},
      {"log2", ::log2},   {"log10", ::log10}, {"sqrt", ::sqrt}, {"abs", ::fabs},  {"floor", ::floor},
      {"ceil", ::ceil},   {"round", ::round}, {"rint", ::rint}, {"erf", ::erf},   {"erfc", ::erfc}};
  for (const auto& [name, function] : of_one_number) parser.DefineFun(name, function);
  parser.DefineFun("sign", +[](double x) { return x == 0 ? 0 : (std::isnan(x) ? x : std::copysign(1.0, x)); });
  parser.DefineFun("pow", power);
  parser.DefineFun("atan2", +[](double y, double x) { return std::atan2(y, x); });
  parser.DefineFun("mod", +[](double x, double y) { return x - y * std::floor(x / y); });
  parser.DefineFun("min", extreme<std::less<>>);
  parser.DefineFun("max", extreme<std::greater<>>);
  parser.DefineFun("noise", noise, false);
}

const std::vector<std::string>& function_names() {
  static const std::vector<std::string> names = [] {
    mu::Parser parser;
    define_functions(parser);
    std::vector<std::string> defined;
    for (const auto& function : parser.GetFunDef()) defined.push_back(function.first);
    return defined;
  }();
  return names;
}

}  // namespace

struct Evaluator::Parser {
  mu::Parser parser;
  std::array<double, 3> position{};
  std::array<double, 3> index{};
};

Formula::Formula(double constant, Place place) : canonical_(fmt::format("{}", constant)), place_(std::move(place)) {}

Formula::Formula(std::string_view text, const Scope& scope, Place place) : place_(std::move(place)) {
  Spelling spelling = spell_out(text, scope, function_names());
  canonical_ = std::move(spelling.canonical);
  varies_along_ = spelling.varies_along;
  if (parse_number(canonical_)) return;
  try {
    Evaluator(*this, {}).at({});
  } catch (const mu::ParserError& error) {
    throw FormulaError(fmt::format("cannot read {}: {}; look for a missing operand or argument",
                                   canonical_.substr(0, 200), error.GetMsg().substr(0, 200)));
  }
}

Evaluator::Evaluator(const Formula& formula, const Mesh& mesh, double time)
    : mesh_(mesh), parser_(std::make_unique<Parser>()) {
  mu::Parser& parser = parser_->parser;
  define_operators(parser);
  define_functions(parser);
  parser.ClearConst();
  parser.DefineConst("pi", std::numbers::pi);
  parser.DefineConst("t", time);
  for (int axis = 0; axis < 3; ++axis) {
    parser.DefineVar({"xyz"[axis]}, &parser_->position[axis]);
    parser.DefineVar({"ijk"[axis]}, &parser_->index[axis]);
    parser.DefineConst({'n', "xyz"[axis]}, static_cast<double>(mesh.grid.cells[axis]));
  }
  parser.SetExpr(formula.canonical());
}

Evaluator::~Evaluator() = default;

void Evaluator::move_to(Index3 cell) {
  cell = mesh_.wrapped(cell);
  for (int axis = 0; axis < 3; ++axis) {
    parser_->index[axis] = static_cast<double>(cell[axis]);
    parser_->position[axis] = mesh_.origin[axis] + (parser_->index[axis] + 0.5) * mesh_.spacing[axis];
  }
  cell_at_hand = kernels::cell_number(cell, mesh_.grid.cells);
}

double Evaluator::at(const Index3& cell) {
  move_to(cell);
  return parser_->parser.Eval();
}

double Evaluator::on_wall(Index3 ghost, int axis) {
  const Index cells_before = ghost[axis] < 0 ? 0 : mesh_.grid.cells[axis];
  ghost[axis] = std::max<Index>(cells_before - 1, 0);  // noise() has the value of the cell at the wall.
  move_to(ghost);
  parser_->index[axis] = static_cast<double>(cells_before) - 0.5;
  parser_->position[axis] = mesh_.origin[axis] + static_cast<double>(cells_before) * mesh_.spacing[axis];
  return parser_->parser.Eval();
}

bool is_built_in(const std::string& name) {
  const std::vector<std::string> variables = variable_names({.axes = 3, .has_time = true});
  return std::ranges::count(variables, name) + std::ranges::count(function_names(), name) > 0;
}

}  // namespace halox::app
