#include "app/io/reports/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "app/common/words.hpp"
#include "comm/platform/launcher.hpp"

namespace halox::app {
namespace {

constexpr double redraw_seconds = 0.25;
constexpr double first_log_seconds = 5;
constexpr double longest_log_gap = 600;
constexpr const char* clear_line = "\r\033[K";

}  // namespace

ProgressMeter::Style ProgressMeter::style_of_standard_error() {
  if (detail::launch_from_environment().variable.empty()) {
    return isatty(STDERR_FILENO) != 0 ? Style::terminal : Style::log;
  }
  // A launcher gives its ranks pipes, and copies them to its own standard error.
  std::error_code ignored;
  const std::string shown_on = std::filesystem::read_symlink(fmt::format("/proc/{}/fd/2", getppid()), ignored);
  return shown_on.starts_with("/dev/pts/") || shown_on.starts_with("/dev/tty") ? Style::terminal : Style::log;
}

ProgressMeter::ProgressMeter(Style style, Index first_step, Index last_step)
    : style_(style),
      first_step_(first_step),
      last_step_(last_step),
      next_line_(style == Style::log ? first_log_seconds : redraw_seconds) {}

ProgressMeter::~ProgressMeter() {
  if (drawn_) std::fputs(clear_line, stderr);
}

void ProgressMeter::iterate(Index iterations, double residual) {
  if (style_ == Style::silent || watch_.seconds() < next_line_) return;
  show(fmt::format("step {} of {}, iteration {}, residual {:.2g}", step_ + 1, last_step_, iterations, residual));
}

void ProgressMeter::reach(Index step) {
  step_ = step;
  if (style_ == Style::silent) return;
  const double seconds = watch_.seconds();
  if (seconds < next_line_) return;
  const double left = seconds * static_cast<double>(last_step_ - step) / static_cast<double>(step - first_step_);
  show(fmt::format("step {} of {} ({:.0f}%), about {} left", step, last_step_,
                   100 * static_cast<double>(step) / static_cast<double>(last_step_), duration_text(std::ceil(left))));
}

void ProgressMeter::show(const std::string& line) {
  const double seconds = watch_.seconds();
  drawn_ = style_ == Style::terminal;
  std::fputs((drawn_ ? clear_line + line : "halox: " + line + "\n").c_str(), stderr);
  next_line_ = seconds + (drawn_ ? redraw_seconds : std::min(seconds, longest_log_gap));
}

}  // namespace halox::app
