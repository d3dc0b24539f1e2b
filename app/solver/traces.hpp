// Brings what the receivers have recorded to the leader.
#pragma once

#include "app/solver/results.hpp"
#include "app/solver/timetable.hpp"

namespace halox::app {

/// Collective. `mine` holds the rows of `steps` steps, by step, field and receiver of this rank's block.
inline void gather_traces(const Job& job, const Problem& problem, const std::vector<double>& mine, Index steps,
                          Traces& traces) {
  const std::vector<Index> my_numbers = receivers_in(problem.decomposition.block(job.rank()), problem);
  std::vector<double> by_receiver;  // So that the ranks' parts join into one list.
  for (std::size_t receiver = 0; receiver < my_numbers.size(); ++receiver) {
    for (std::size_t n = receiver; n < mine.size(); n += my_numbers.size()) by_receiver.push_back(mine[n]);
  }
  const std::vector<Index> numbers = job.gather_items(my_numbers);
  const std::vector<double> values = job.gather_items(by_receiver);
  if (!job.leads()) return;

  const Index receivers = std::ssize(numbers);
  const Index first = std::ssize(traces.front());
  for (std::vector<double>& rows : traces) rows.resize(first + steps * receivers);
  auto value = values.begin();
  for (const Index number : numbers) {
    for (Index step = 0; step < steps; ++step) {
      for (std::vector<double>& rows : traces) rows[first + step * receivers + number] = *value++;
    }
  }
}

}  // namespace halox::app
