#include <csignal>
#include <fstream>

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <unistd.h>

#include "tests/support/run.hpp"
#include "tools/process/private_broker.hpp"

namespace twind::tools {
namespace {

TEST(ChildProcess, PassesArgumentsStreamsAndStatus) {
  const RunResult result = run({"sh", "-c", "cat; echo \"$0\" >&2; exit 3", "a $b *"}, "given");
  EXPECT_EQ(result.status, 3);
  EXPECT_EQ(result.out, "given");
  EXPECT_EQ(result.err, "a $b *\n");
  EXPECT_THROW(run({"/no/such/program"}), std::system_error);
}

TEST(ChildProcess, HasItsOwnGroupAndTakesSignals) {
  ChildProcess child({"sleep", "100"});
  EXPECT_EQ(getpgid(child.pid()), child.pid());
  EXPECT_TRUE(child.running());
  EXPECT_EQ(child.stop(), 128 + SIGTERM);
}

TEST(ChildProcess, EndsWithItsObject) {
  const pid_t pid = ChildProcess({"sleep", "100"}).pid();
  EXPECT_FALSE(std::filesystem::exists("/proc/" + std::to_string(pid)));
}

TEST(ChildProcessDeathTest, EndsWhenItsParentIsKilled) {
  const TempFolder folder;
  const auto start_and_die = [&] {
    const ChildProcess child({"sleep", "100"});
    folder.write("pid", std::to_string(child.pid()));
    std::raise(SIGKILL);
  };
  EXPECT_EXIT(start_and_die(), testing::KilledBySignal(SIGKILL), "");
  EXPECT_TRUE(eventually([&] {  // A process that has ended has no command line.
    return std::ifstream("/proc/" + folder.read("pid") + "/cmdline").get() == EOF;
  }));
}

TEST(PrivateBroker, PassesOnWhyMosquittoWouldNotStart) {
  EXPECT_THAT([] { PrivateBroker("no_such_setting 1"); },
              testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("no_such_setting")));
}

}  // namespace
}  // namespace twind::tools
