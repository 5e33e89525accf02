#include "tools/cli/progress.hpp"

#include <array>
#include <cmath>

#include <gmock/gmock.h>
#include <pty.h>
#include <unistd.h>

namespace twind::tools {
namespace {

using namespace std::chrono_literals;

/// All that a job writes to one end of a terminal or pipe, which this closes.
std::string output_of_job(int reader, int writer, Duration patience) {
  std::FILE* stream = fdopen(writer, "w");
  Progress("Estimating", stream, patience).update(0.5);
  std::fclose(stream);
  std::string output;
  std::array<char, 256> block{};
  for (ssize_t count = 0; (count = read(reader, block.data(), block.size())) > 0;) {
    output.append(block.data(), static_cast<std::size_t>(count));
  }
  close(reader);
  return output;
}

TEST(Progress, DrawsOnATerminalAndWipesItself) {
  int reader = 0, writer = 0;
  ASSERT_EQ(openpty(&reader, &writer, nullptr, nullptr, nullptr), 0);
  EXPECT_THAT(output_of_job(reader, writer, 0s),
              testing::AllOf(testing::StartsWith("\rEstimating"), testing::HasSubstr("50%"),
                             testing::EndsWith("\r\x1b[K")));
}

TEST(Progress, IsSilentForAShortJob) {
  int reader = 0, writer = 0;
  ASSERT_EQ(openpty(&reader, &writer, nullptr, nullptr, nullptr), 0);
  EXPECT_EQ(output_of_job(reader, writer, 1h), "");
}

TEST(Progress, IsSilentInAPipe) {
  std::array<int, 2> ends{};
  ASSERT_EQ(pipe(ends.data()), 0);
  EXPECT_EQ(output_of_job(ends[0], ends[1], 0s), "");
}

TEST(Progress, GivesTheTimeLeftOrElseTheTimeElapsed) {
  EXPECT_EQ(progress_line("Job", 0.25, 2s, 80), "Job  [=====               ]  25%  0:06 left");
  EXPECT_EQ(progress_line("Job", 7.0, 2s, 40), "Job  100%  0:00 left");
  EXPECT_EQ(progress_line("Job", std::nullopt, 3723s, 80), "Job  1:02:03 elapsed");
  EXPECT_EQ(progress_line("a\nb", std::nan(""), 2s, 80), "a?b  0:02 elapsed");
}

TEST(Progress, NeverWraps) {
  for (int columns = 1; columns < 100; ++columns) {
    EXPECT_LT(std::ssize(progress_line(std::string(200, 'x'), 1e-9, 1h, columns)), columns);
  }
}

}  // namespace
}  // namespace twind::tools
