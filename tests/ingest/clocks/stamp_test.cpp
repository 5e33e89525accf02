#include "ingest/clocks/stamp.hpp"

#include <random>

#include <gtest/gtest.h>

#include "ingest/payload/value.hpp"

namespace twind::ingest {
namespace {

using namespace std::chrono_literals;

constexpr Time kMarch{1'772'359'205s};  // 2026-03-01T10:00:05Z

std::string stamp_text(std::string_view text, const StampFormat& format = {}, Time near = {}) {
  const auto stamp = parse_stamp(text, format, near);
  return stamp ? format_time(stamp->time) : "refused";
}

TEST(Stamp, OneInstantInEverySpellingIsOneTime) {
  for (const char* text : {"1772359205.12",
                           "1772359205120",
                           "1772359205120000",
                           "1772359205120000000",
                           "1.77235920512e9",
                           "+1772359205120.0",
                           " 001772359205120\r\n",
                           "2026-03-01T10:00:05.12Z",
                           "2026-03-01 10:00:05.120",
                           "2026-03-01t10:00:05,1200000z",
                           "2026-03-01T11:00:05.12+01:00",
                           "2026-03-01T11:00:05.12+0100",
                           "2026-03-01 03:00:05.12 -07",
                           "2026-03-01T10:00:05.120000Z+0000",
                           "2026-03-01T15:30:05.120000Z+0530",
                           "2026-03-01T10:00:05.1199999999999Z",
                           "20260301T100005.12Z",
                           "2026/03/01 10:00:05.12 UTC",
                           "01.03.2026 10:00:05,12",
                           "1 Mar 2026 10:00:05.12",
                           "01-MAR-26 10:00:05.12 am",
                           "March 1, 2026, 10:00:05.12 AM",
                           "Sun, 01 Mar 2026 10:00:05.12 GMT"}) {
    EXPECT_EQ(parse_stamp(text, {}), (Stamp{kMarch + 120ms, false})) << text;
  }
}

TEST(Stamp, AgreesWithAbseilToTheNanosecond) {
  std::mt19937_64 random(1);
  const absl::TimeZone zone = *load_zone("America/Denver");
  for (int i = 0; i < 5000; ++i) {
    const auto count =
        static_cast<std::int64_t>(1'000'000'000'000'000'000 + random() % (1ULL << 61));
    const Time time{Duration(count)};
    const absl::Time same = absl::FromUnixNanos(count);
    for (const std::string& text : {format_time(time), std::to_string(count),
                                    exact_seconds(Duration(count)), absl::FormatTime(same, zone)}) {
      ASSERT_EQ(parse_stamp(text, {}), (Stamp{time, false})) << text;
    }
    const std::string local = absl::FormatTime("%m/%d/%Y %I:%M:%E*S %p", same, zone);
    ASSERT_EQ(parse_stamp(local, {.zone = zone, .date_order = DateOrder::month_first}, time),
              (Stamp{time, false}))
        << local;
  }
}

TEST(Stamp, SmallNumbersArePlainSeconds) {
  EXPECT_EQ(parse_stamp("9.996000E-02", {}), (Stamp{Time(99'960us), true}));
  EXPECT_EQ(parse_stamp("-.5", {}), (Stamp{Time(-500ms), true}));
  EXPECT_EQ(parse_stamp("0.30000000000000004", {}), (Stamp{Time(300ms), true}));
  EXPECT_EQ(parse_stamp("0e999999999999999999999", {}), (Stamp{Time(), true}));
  EXPECT_EQ(parse_stamp("1e-999999999999999999999", {}), (Stamp{Time(), true}));
  EXPECT_TRUE(parse_stamp("999999999.999999999", {})->plain);
  EXPECT_FALSE(parse_stamp("1e9", {})->plain);
  EXPECT_FALSE(parse_stamp("1970-01-01T00:00:05Z", {})->plain);
  EXPECT_EQ(parse_stamp("4000000000", {.unit = parse_stamp_unit("ms")}),
            (Stamp{Time(4'000'000s), true}));
  EXPECT_EQ(parse_stamp("1772359205000", {.unit = StampUnit::ms}), (Stamp{kMarch, false}));
}

TEST(Stamp, RefusesWhatIsNoTime) {
  for (const char* text : {"",
                           "-",
                           ".",
                           "1e",
                           "nan",
                           "1e999",
                           "0x10",
                           "1,5",
                           "1 2 3",
                           "10:00:05",
                           "2026-03",
                           "2026-02-29",
                           "2026-13-01",
                           "2026-03-01T",
                           "2026-03-01T25:00",
                           "2026-03-01T24:00:01",
                           "2026-03-01T10:60",
                           "2026-03-01T10:00:05.",
                           "2026-03-01 13:00 PM",
                           "2026-03-01 10:00 MST",
                           "2026-03-01T10:00+25",
                           "2026-03-01T10:00Zx",
                           "2150-01-01T00:00:01Z",
                           "9999-12-31",
                           "0001-01-01T00:00:00Z",
                           "5680281601",
                           "9223372036854775808",
                           "18446744073709551616",
                           "-4e9",
                           "1.2.3",
                           "1 Ma 2026"}) {
    EXPECT_EQ(stamp_text(text), "refused") << text;
  }
  EXPECT_EQ(parse_stamp("2150-01-01", {})->time, kLatestTime);
}

TEST(Stamp, NeverGuessesBetweenDayAndMonth) {
  EXPECT_EQ(stamp_text("3/1/2026 10:00 PM"), "refused");
  EXPECT_EQ(stamp_text("3/1/2026 10:00 PM", {.date_order = DateOrder::month_first}),
            "2026-03-01T22:00:00.000Z");
  EXPECT_EQ(stamp_text("3/1/26 12:30 AM", {.date_order = DateOrder::day_first}),
            "2026-01-03T00:30:00.000Z");
  EXPECT_EQ(stamp_text("25/3/2026"), stamp_text("3/25/2026"));
  EXPECT_EQ(stamp_text("25/3/2026"), "2026-03-25T00:00:00.000Z");
  EXPECT_EQ(stamp_text("25/3/2026", {.date_order = DateOrder::month_first}), "refused");
  for (const char* text : {"3/1/2026 10:00 PM", "03-01-2026", "26/03/01"}) {
    EXPECT_TRUE(needs_date_order(text)) << text;
  }
  for (const char* text : {"3/3/2026", "25/3/2026", "01.03.2026", "2026-03-01", "12", "soon"}) {
    EXPECT_FALSE(needs_date_order(text)) << text;
  }
}

TEST(Stamp, AFormatMakesDatesOfOtherSpellings) {
  for (const char* text :
       {"26.03.01 10:00:05", "26-Mar-01 10:00:05", "2026-03-01 10:00:05", "20260301100005",
        "260301100005", "20260301-100005", "20260301100005000", "1772359205"}) {
    EXPECT_EQ(parse_stamp(text, {.date_order = DateOrder::year_first}), (Stamp{kMarch, false}))
        << text;
  }
  EXPECT_EQ(stamp_text("46082.458391", {.zone = *load_zone("+01:00"), .unit = StampUnit::excel}),
            format_time(kMarch));
  EXPECT_EQ(stamp_text("0.5", {.unit = StampUnit::excel}), "refused");
  EXPECT_EQ(parse_stamp("1.5", {.unit = parse_stamp_unit("h")}), (Stamp{Time(90min), true}));
  EXPECT_EQ(stamp_text("1e7", {.unit = StampUnit::d}), "refused");
}

TEST(Stamp, AnHourThatRepeatsIsTakenNearTheHint) {
  const StampFormat berlin{.zone = *load_zone("Europe/Berlin")};
  const Time change = parse_stamp("2026-10-25T01:00Z", {})->time;
  EXPECT_EQ(stamp_text("2026-10-25 02:59:59", berlin, change + 1s), "2026-10-25T00:59:59.000Z");
  EXPECT_EQ(stamp_text("2026-10-25 02:00:00", berlin, change - 1s), "2026-10-25T01:00:00.000Z");
  EXPECT_EQ(stamp_text("2026-10-25 02:00:00", berlin), "2026-10-25T00:00:00.000Z");
}

TEST(Stamp, PrintsAsFewDecimalsAsAreExact) {
  EXPECT_EQ(format_time(kMarch), "2026-03-01T10:00:05.000Z");
  EXPECT_EQ(format_time(kMarch + 10us), "2026-03-01T10:00:05.000010Z");
  EXPECT_EQ(format_time(Time(-1ns)), "1969-12-31T23:59:59.999999999Z");
}

TEST(Stamp, ZonesAreNamesOrOffsetsAndNeverPaths) {
  EXPECT_EQ(stamp_text("2026-03-01 15:30", {.zone = *load_zone("+05:30")}),
            "2026-03-01T10:00:00.000Z");
  EXPECT_EQ(load_zone("UTC"), absl::UTCTimeZone());
  for (const char* name :
       {"", "Mars/Olympus", "America", "/usr/share/zoneinfo/UTC", "../zoneinfo/UTC"}) {
    EXPECT_FALSE(load_zone(name)) << name;
  }
}

TEST(Value, TellsNumbersFromMissingFromNonsense) {
  const std::pair<const char*, double> numbers[] = {
      {"41.5", 41.5}, {" +1E3\n", 1000}, {"-.5", -0.5}, {"100.00", 100}, {"1e-999", 0},
      {"ON", 1},      {"off", 0},        {"True", 1},   {"FALSE", 0}};
  for (const auto& [text, number] : numbers) {
    EXPECT_EQ(parse_value(text), (Value{Value::Kind::number, number})) << text;
  }
  for (const char* text : {"", " ", "null", "nan", "-nan", "NaN", "None", "inf", "-Infinity",
                           "1e999", "-1e999", "unavailable", "unknown", "#N/A"}) {
    EXPECT_EQ(parse_value(text), Value{Value::Kind::missing}) << text;
  }
  for (const char* text : {"hot", "41.5 C", "1,5", "0x10", "+-1", "++1", "1e", "1 2", "nancy"}) {
    EXPECT_EQ(parse_value(text), Value{Value::Kind::not_a_value}) << text;
  }
}

}  // namespace
}  // namespace twind::ingest
