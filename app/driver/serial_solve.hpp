// `validate.serial` for an implicit run. The same solver, on one CPU thread with no split and no message, must give the
// same bits. An independent one shows whether they are right.
#pragma once

#include "app/job/watchdog.hpp"
#include "app/validate/serial.hpp"

namespace halox::app {

Recomputed solve_serially(const Problem& problem, Watchdog& watchdog, Index steps);

}  // namespace halox::app
