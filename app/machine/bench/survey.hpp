// Takes the measurements of an agenda, and shows each table as it is ready.
#pragma once

#include "app/machine/bench/agenda.hpp"
#include "app/machine/bench/measure.hpp"

namespace halox::app {

using Show = std::function<void(const std::string&)>;

class Survey {
 public:
  Survey(const Job& job, Setup& setup, Benchmark& benchmark, bool all_links)
      : job_(job), setup_(setup), benchmark_(benchmark), all_links_(all_links) {}

  /// Collective.
  Findings take(const Agenda& agenda, const Show& show);

 private:
  Ranking ranked(std::vector<Measurement> measurements, Findings& findings);
  void add_steps(const std::vector<Transport>& transports, Findings& findings);

  const Job& job_;
  Setup& setup_;
  Benchmark& benchmark_;
  bool all_links_;
  bool device_sends_work_ = false;  ///< Until an exchange has shown that, no link is given device memory.
};

}  // namespace halox::app
