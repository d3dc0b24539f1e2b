#include "app/solver/tuner.hpp"

#include <gtest/gtest.h>

namespace halox::app {
namespace {

TEST(Tuner, GivesDeviceMemoryToPlainSendsAlone) {
  using Candidates = std::vector<std::pair<std::string, Buffers>>;
  EXPECT_EQ(methods_to_try({}, Memory::device), (Candidates{{"shared", Buffers::host},
                                                            {"p2p", Buffers::automatic},
                                                            {"persistent", Buffers::automatic},
                                                            {"neighbor", Buffers::host}}));
  EXPECT_EQ(methods_to_try({.buffers = Buffers::device}, Memory::device),
            (Candidates{{"p2p", Buffers::device}, {"persistent", Buffers::device}}));
  EXPECT_EQ(methods_to_try({.buffers = Buffers::host}, Memory::host), (Candidates{{"shared", Buffers::host},
                                                                                  {"p2p", Buffers::host},
                                                                                  {"persistent", Buffers::host},
                                                                                  {"neighbor", Buffers::host}}));
  EXPECT_EQ(methods_to_try({.method = "rma-put"}, Memory::device), Candidates{});
}

}  // namespace
}  // namespace halox::app
