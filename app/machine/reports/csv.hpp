// The findings of halox bench for a spreadsheet: a row for each measurement, under one header.
#pragma once

#include "app/io/reports/report.hpp"

namespace halox::app {

std::string csv_of(const Json& bench_report);

}  // namespace halox::app
