#include <array>
#include <bit>
#include <cmath>

#include <gmock/gmock.h>

#include "sim_core/base/random.hpp"
#include "sim_core/kernel/journal.hpp"
#include "sim_core/kernel/sample_packing.hpp"

namespace twind {
namespace {

using namespace std::chrono_literals;

double any_value(Random& random) {
  const double power = std::pow(10.0, static_cast<double>(random.bits() % 13));
  const auto digits = static_cast<double>(random.bits() >> (random.bits() % 64));
  const std::array values{digits / power,
                          -digits / power,
                          static_cast<double>(static_cast<float>(random.normal())),
                          std::bit_cast<double>(random.bits()),
                          0.0,
                          -0.0,
                          1e10,
                          std::nextafter(-1e10, 0.0)};
  return values[random.bits() % values.size()];
}

TEST(SamplePacking, GivesBackEveryBit) {
  Random random(1);
  Sample unpacked;
  for (int i = 0; i < 100'000; ++i) {
    const Time any(Duration(static_cast<std::int64_t>(random.bits()) >> (random.bits() % 64)));
    const std::array times{any, unpacked.time, kDawn, kNever};
    const Sample sample{times[random.bits() % 4], static_cast<SampleKind>(random.bits() % 4),
                        static_cast<std::uint32_t>(random.bits() >> (32 + random.bits() % 32)),
                        any_value(random)};
    std::array<std::uint8_t, kLongestPackedSample> bytes{};
    const std::uint8_t* end = pack(sample, unpacked.time, bytes.data());
    ASSERT_EQ(unpack(bytes.data(), unpacked), end);
    ASSERT_LE(end - bytes.data(), std::ssize(bytes));
    ASSERT_EQ(std::tie(unpacked.time, unpacked.kind, unpacked.signal),
              std::tie(sample.time, sample.kind, sample.signal));
    ASSERT_EQ(std::bit_cast<std::uint64_t>(unpacked.value),
              std::bit_cast<std::uint64_t>(sample.value));
  }
}

TEST(SamplePacking, AUsualReadingIsAThirdOfItsSize) {
  std::array<std::uint8_t, kLongestPackedSample> bytes{};
  const Sample sample{Time(100ms), SampleKind::sensor, 1, 171.43};
  EXPECT_EQ(pack(sample, Time(), bytes.data()) - bytes.data(), sizeof sample / 3);
}

TEST(Journal, PackingChangesNoAnswer) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    Journal journal;
    std::vector<Sample> all;
    for (int i = 0; i < 1000; ++i) {
      const auto back = static_cast<int>(random.chance(0.1) ? random.bits() % 40 : 0);
      const Sample sample{Time(1s * (i / 2 - back)), SampleKind::input, 0, 0.25 * i};
      ASSERT_FALSE(journal.holds(sample));
      journal.insert(sample);
      all.insert(std::ranges::upper_bound(all, sample, comes_before), sample);
      const auto some = [&] { return random.bits() % all.size(); };
      const std::size_t index = random.chance(0.5) ? some() : 0;
      const auto rest = std::span(all).subspan(index);
      journal.pack_first(random.chance(0.5) ? some() : all.size());
      ASSERT_EQ(journal.size(), all.size());
      switch (random.bits() % 16) {
        case 0:
          ASSERT_TRUE(journal.holds(all[index]));
          break;
        case 1:
          ASSERT_EQ(journal.time_at(index), all[index].time);
          break;
        case 2:
          ASSERT_TRUE(std::ranges::equal(journal.from(index), rest));
          break;
        case 3:
          ASSERT_EQ(journal.time_of_newest(rest.size()), index > 0 ? rest[0].time : kDawn);
          break;
        case 4:
          journal.drop_first(index);
          all = {rest.begin(), rest.end()};
          break;
        default:
          break;
      }
    }
    EXPECT_THAT(journal.samples(), testing::ElementsAreArray(all));
  }
}

}  // namespace
}  // namespace twind
