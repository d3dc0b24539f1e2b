#include "app/doctor/requirements.hpp"

#include <fmt/format.h>

#include "app/common/words.hpp"

namespace halox::app {

Requirements::Requirements(const std::vector<std::string>& words, const std::vector<Row>& rows) {
  std::vector<std::string> names;
  for (const Row& row : rows) names.push_back(row.name);
  for (const std::string& word : words) {
    const auto refuse = [&](const std::string& fault) {
      throw bad_input(fmt::format("--require {}: {}", in_quotes(word), fault));
    };
    std::string plain = lower_case(word);
    std::erase(plain, ' ');
    std::ranges::replace(plain, '_', '-');
    const std::vector<std::string> parts = split(plain, ':');
    if (parts.size() != 2) refuse("give a method and a memory, as in p2p:device,rma-put:host");
    const auto row = std::ranges::find(rows, parts[0], &Row::name);
    if (row == rows.end()) refuse("there is no such check; " + suggestion(parts[0], names));
    if (parts[1] != "host" && parts[1] != "device") refuse("the memory is host or device");
    required_.emplace_back(&*row, parts[1] == "host" ? Memory::host : Memory::device);
  }
}

Json Requirements::json() const {
  Json list = Json::array();
  for (const auto& [row, memory] : required_) {
    list.push_back({{"check", row->name}, {"memory", name_of(memory)}, {"result", name_of(row->on(memory).finding)}});
  }
  return list;
}

void Requirements::enforce() const {
  std::string failures;
  for (const auto& [row, memory] : required_) {
    const Cell& cell = row->on(memory);
    if (cell.finding == Finding::works) continue;
    std::string why = cell.advice.empty() ? cell.detail : "to fix: " + cell.advice;
    if (!(memory == Memory::host ? row->takes_host_memory : row->takes_device_memory)) {
      why = "it never takes that memory";
    } else if (why.empty() && cell.finding == Finding::not_applicable) {
      why = "not every rank has a GPU";
    }
    failures += fmt::format("\n  {} on {} memory: {}{}{}", row->name, name_of(memory), name_of(cell.finding),
                            why.empty() ? "" : "; ", why);
  }
  if (!failures.empty()) throw Failure(Status::not_validated, "what is required does not work:" + failures);
}

}  // namespace halox::app
