// What to change when a path does not work, for the MPI at hand.
#pragma once

#include "comm/capability/query.hpp"

namespace halox::detail {

std::string advice_for_device_sends(Vendor vendor);
std::string advice_for_device_windows(Vendor vendor);
std::string advice_for_host_windows(Vendor vendor);

}  // namespace halox::detail
