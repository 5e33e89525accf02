#pragma once

#include <algorithm>
#include <cstdlib>
#include <string>
#include <string_view>
#include <vector>

#include <gtest/gtest.h>

#include "tests/support/run.hpp"

namespace twind {

/// The binary under test: that of this build, unless TESTED_TWIND names another.
inline const char* tested_twind() {
  const char* named = std::getenv("TESTED_TWIND");
  return named == nullptr ? TWIND_BINARY : named;
}

/// Runs it.
inline RunResult run_twind(std::vector<std::string> arguments, std::string_view input = {}) {
  arguments.insert(arguments.begin(), tested_twind());
  return run(arguments, input);
}

/// Status 2, no output, and one line on stderr that holds each of `words`.
inline testing::AssertionResult refused(const RunResult& result,
                                        const std::vector<std::string>& words) {
  const auto said = [&](const std::string& word) {
    return result.err.find(word) != std::string::npos;
  };
  if (result.status == 2 && result.out.empty() && std::ranges::count(result.err, '\n') == 1 &&
      std::ranges::all_of(words, said)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << "status " << result.status << ": " << result.err;
}

}  // namespace twind
