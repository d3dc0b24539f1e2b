#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "halox/error.hpp"

namespace halox::tests {

template <class Error = UsageError>
void expect_error(const std::string& phrase, const std::function<void()>& call) {
  try {
    call();
    ADD_FAILURE() << "nothing was thrown; expected: " << phrase;
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find(phrase), std::string::npos) << error.what();
  }
}

}  // namespace halox::tests
