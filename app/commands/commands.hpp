// The commands. Each returns the exit status, or throws a Failure before it has started MPI.
#pragma once

#include "app/commands/arguments.hpp"

namespace halox::app {

int run_command(const Arguments& arguments);
int check_command(const Arguments& arguments);
int doctor_command(const Arguments& arguments);
int bench_command(const Arguments& arguments);

}  // namespace halox::app
