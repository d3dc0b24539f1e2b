// What the MPI library and its environment say about device memory. A yes is a hint, not a proof.
#pragma once

#include <string>

#include "comm/platform/mpi_library.hpp"

namespace halox::detail {

enum class Answer { no, unknown, yes };

inline std::string_view name_of(Answer answer) {
  if (answer == Answer::unknown) return "nothing";
  return answer == Answer::yes ? "yes" : "no";
}

struct Claim {
  Answer answer = Answer::unknown;
  std::string source{};  ///< A clause such as "MPIX_Query_cuda_support returned 0".
};

/// What a vendor's opt-in variable says; unknown for a vendor that has none.
Claim claim_of_environment(Vendor vendor);

/// Only after MPI_Init: MPICH exits if it is asked before.
Claim query_device_support();

}  // namespace halox::detail
