// What to change when a path does not work, for the MPI at hand.
#pragma once

#include <vector>

#include "comm/capability/query.hpp"

namespace halox::detail {

std::string advice_for_device_sends(Vendor vendor);
std::string advice_for_device_windows(Vendor vendor);
std::string advice_for_host_windows(Vendor vendor);

/// For a node whose ranks have different GPUs and each see only their own.
std::string warning_about_hidden_gpus(const std::string& host);

/// Settings that are known to end in a crash or an abort, each with its fix. Works before MPI_Init.
std::vector<std::string> warnings_about_environment(Vendor vendor = vendor_of(mpi_library()));

}  // namespace halox::detail
