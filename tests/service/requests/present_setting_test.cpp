#include <gmock/gmock.h>

#include "tests/service/fake_host.hpp"

namespace twind::service {
namespace {

TEST(PresentSetting, IsWhatTheTwinNowHasAndNoOtherNameIsTaken) {
  FakeHost host;
  host.service.allow_set();
  host.send(0, 0, {{"voltage", 12}, {"speed", 0}});
  host.run_until(1);
  EXPECT_FALSE(host.ask("get", "{}").contains("setting"));
  ASSERT_FALSE(host.ask("set", R"({"values": {"J": 0.125}})").contains("error"));
  EXPECT_EQ(host.ask("get", R"({"setting": "J"})")["setting"], 0.125);
  for (const char* bad : {R"({"setting": "speed"})", R"({"setting": "j"})", R"({"setting": 1})"}) {
    EXPECT_THAT(host.ask("get", bad).value("error", ""), testing::StartsWith("setting is")) << bad;
  }
}

}  // namespace
}  // namespace twind::service
