// `validate.serial` for an implicit run. Another solver would agree only within the tolerance times the condition
// number, so this is the same one: on one CPU thread, with no split and no message.
#pragma once

#include "app/job/watchdog.hpp"
#include "app/validate/serial.hpp"

namespace halox::app {

SerialFields solve_serially(const Problem& problem, Watchdog& watchdog, Index steps);

}  // namespace halox::app
