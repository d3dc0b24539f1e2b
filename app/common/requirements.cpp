#include "app/common/requirements.hpp"

#include <fmt/format.h>

#include "app/common/failure.hpp"
#include "app/common/words.hpp"

namespace halox::app {

std::string Requirement::text() const { return fmt::format("{} on {} memory", check, name_of(memory)); }

std::vector<Requirement> requirements_in(const std::vector<std::string>& words,
                                         const std::vector<std::string>& checks) {
  std::vector<Requirement> required;
  for (const std::string& word : words) {
    const auto refuse = [&](const std::string& fault) {
      throw bad_input(fmt::format("--require {}: {}", in_quotes(word), fault));
    };
    std::string plain = lower_case(word);
    std::erase(plain, ' ');
    std::ranges::replace(plain, '_', '-');
    const std::vector<std::string> parts = split(plain, ':');
    if (parts.size() != 2) refuse("give a method and a memory, as in p2p:device,rma-put:host");
    if (std::ranges::count(checks, parts[0]) == 0) refuse("there is no such check; " + suggestion(parts[0], checks));
    if (parts[1] != "host" && parts[1] != "device") refuse("the memory is host or device");
    required.push_back({parts[0], parts[1] == "host" ? Memory::host : Memory::device});
  }
  return required;
}

}  // namespace halox::app
