#include <gmock/gmock.h>

#include "tests/service/fake_host.hpp"

namespace twind {
namespace {

/// The parts of a machine whose model makes 5 between two readings: at the end, and at the most.
std::pair<int, int> parts_counted(const std::vector<double>& readings) {
  service::FakeHost host(
      "model = 'model.toml'\nid = 'm'\ntopic = 'plant/m'\nsync.publish = '1h'\n"
      "sensors.n = { measures = 'saw.count' }",
      "kind = 'line'\nmachines.saw = { to = 'out', cycle = 4 }\nsinks.out = {}");
  int count = 0, most = 0;
  double time = 0.5;
  for (const double reading : readings) {
    host.send(time, time, {{"n", reading}});
    count = host.ask("get")["values"]["saw.count"];
    most = std::max(most, count);
    time += 20.01;  // So that no part of the twin's own is due at the very instant of a reading.
  }
  return {count, most};
}

TEST(PartsCounter, AFalseReadingMakesNoPart) {
  const std::vector<double> sound{30, 35, 40, 45, 50, 55, 60, 65};
  for (std::size_t at = 1; at + 1 < sound.size(); ++at) {
    for (const double wrong : {0, 1, 17, 38, 52, 63, 110, 255, 65535, 2'000'000'000}) {
      std::vector<double> readings = sound;
      readings[at] = wrong;
      EXPECT_EQ(parts_counted(readings), std::pair(35, 35)) << wrong << " at " << at;
    }
  }
}

TEST(PartsCounter, NorDoSeveralOrOneAtTheStart) {
  EXPECT_EQ(parts_counted({30, 35, 0, 0, 0, 55, 60}), std::pair(30, 30));
  EXPECT_EQ(parts_counted({30, 35, 0, 9000, 50, 55}), std::pair(25, 25));
  EXPECT_EQ(parts_counted({30, 0, 40, 0, 50, 0, 60}), std::pair(30, 30));
  EXPECT_EQ(parts_counted({0, 65, 70, 75}), std::pair(15, 15));
  EXPECT_EQ(parts_counted({0, 5, 0, 15, 20}), std::pair(20, 20));
  EXPECT_EQ(parts_counted({30, 30, 0, 0, 30, 30}).first, 0);
}

TEST(PartsCounter, ResetsAndRolloversLoseNone) {
  EXPECT_EQ(parts_counted({30, 35, 40, 0, 5, 10}).first, 25);
  EXPECT_EQ(parts_counted({0, 5, 10, 3, 8, 13, 18}).first, 30);
  EXPECT_EQ(parts_counted({30, 30, 0, 0, 5}).first, 5);
  EXPECT_EQ(parts_counted({65530, 65532, 3, 5}).first, 11);
  EXPECT_EQ(parts_counted({9996, 9998, 1, 3}).first, 7);
  EXPECT_EQ(parts_counted({30, 35, 7000, 7005, 7010}).first, 20);  // Another counter was fitted.
}

TEST(PartsCounter, ARealBurstCountsOnceItIsBorneOut) {
  EXPECT_EQ(parts_counted({30, 35, 95, 100}).first, 70);
  EXPECT_EQ(parts_counted({0, 30, 60, 90}).first, 90);
}

}  // namespace
}  // namespace twind
