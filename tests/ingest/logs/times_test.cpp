#include <algorithm>

#include <fmt/format.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "tests/ingest/logs/read_text.hpp"

namespace twind::ingest {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::ElementsAreArray;
using testing::HasSubstr;
using testing::Not;
using Refusals = std::vector<std::pair<std::string_view, std::string_view>>;

constexpr Time kNoon{1'779'019'200s};  // 2026-05-17T12:00:00Z

LogRequest with_format(const StampFormat& format) {
  return {.columns = {"speed"}, .time = {.format = format}};
}

LogRequest in_zone(std::string_view name) {
  return with_format({.zone = *load_zone(name), .zone_stated = true});
}

TEST(LogTimes, TheDatesAreFoundWhereverTheyStand) {
  for (const std::string_view text : {
           "No.,Logged,speed\n1,2026-05-17 12:00,1\n2,2026-05-17 12:10,2\n",
           "serial,speed,read at\n4410071,1,17 May 2026 12:00\n4410071,2,17 May 2026 12:10\n",
           "rh,speed,t_stamp\n55,1,1779019200000\n51,2,1779019800000\n",
           "n;Begin (date);Begin (time);speed\n1;17/05/2026;12:00;1\n2;17/05/2026;12:10;2\n",
           "Nr;Uhrzeit;Datum;speed\n1;12:00:00;17.05.2026;1\n2;12:10:00;17.05.2026;2\n",
           "day,time,speed\n2026-05-17,12:00:00,1\n2026-05-17,12:10:00,2\n",
           "date,time,speed\n2026-05-17 00:00:00,12:00,1\n2026-05-17 00:00:00,12:10,2\n",
           "date,time,speed\n20260517,12:00:00,1\n20260517,12:10:00,2\n",
           ("export,at,speed\n2026-06-01 08:00,2026-05-17 12:00,1\n2026-06-01 08:00,2026-05-17 "
            "12:10,2\n"),
           "run hours,when,speed\n710,2026-05-17 12:00,1\n711,2026-05-17 12:10,2\n",
           "n,\"Date Time, GMT-05:00\",speed\n1,2026-05-17 07:00,1\n2,2026-05-17 07:10,2\n",
           ",speed\n2026-05-17 12:00,1\n2026-05-17 12:10,2\n",
           ("TOA5,mast\nTIMESTAMP,RECORD,speed\nTS,RN,m/s\n,,Avg\n2026-05-17 12:00,1,1\n2026-05-17 "
            "12:10,2,2\n"),
           "Time (New York),speed\n2026-05-17 08:00,1\n2026-05-17 08:10,2\n",
           "Time (Asia/Tokyo),speed\n2026-05-17 21:00,1\n2026-05-17 21:10,2\n",
           "Date,Time (UTC+2),speed\n2026-05-17,14:00,1\n2026-05-17,14:10,2\n",
           "Date (yy.mm.dd),speed\n26.05.17 12:00,1\n26.05.17 12:10,2\n",
           "time,speed\n05/17/26 12:00,1\n05/17/26 12:10,2\n",
           "time,speed\n20260517120000,1\n20260517121000,2\n",
           "time,speed\n20260517_120000,1\n20260517_121000,2\n",
       }) {
    SCOPED_TRACE(text);
    EXPECT_THAT(read_text(text).times, ElementsAre(kNoon, kNoon + 10min));
  }
}

TEST(LogTimes, AGuessIsNamed) {
  EXPECT_THAT(read_text("n,On (date),On (time),speed\n1,2026-05-17,12:00,1\n").notes,
              ElementsAre(HasSubstr("'On (date)' joined to 'On (time)'")));
  EXPECT_THAT(read_text("n,time,speed\n1,0,1\n").notes, ElementsAre());
}

TEST(LogTimes, AUnitInTheHeaderScalesTheNumbers) {
  const std::vector<std::pair<std::string_view, Duration>> cases{
      {"Time (days)", 24h}, {"time_hr", 1h},    {"Elapsed [minutes]", 1min}, {"TimeMs", 1ms},
      {"millis", 1ms},      {"t/\u00b5s", 1us}, {"Zeit in Sekunden", 1s},    {"Runtime (h)", 1h}};
  for (const auto& [name, unit] : cases) {
    const Log log = read_text(fmt::format("{},speed\n0,1\n1.5,2\n", name));
    EXPECT_THAT(log.times, ElementsAre(Time(), Time(unit * 3 / 2))) << name;
  }
}

TEST(LogTimes, WhatMayBeNoTimeIsRefusedWithTheKeyThatSettlesIt) {
  const Refusals cases{
      {"sample,speed\n1,1\n2,2\n3,3\n", "no time column"},
      {"pressure,speed\n1001,1\n1002,2\n", "period"},
      {"T,speed\n20,1\n21,2\n", "no time column"},
      {"t (degC),speed\n20,1\n21,2\n", "no time column"},
      {"serial,speed\n1700000001,1\n1700000002,2\n", "no time column"},
      {"duration (s),speed\n4,1\n2,2\n5,3\n", "no time column"},
      {"from,to,speed\n2026-05-17 12:00,2026-05-17 13:00,1\n2026-05-17 13:00,2026-05-17 14:00,2\n",
       "'from' and 'to' both hold times"},
      {"date,hour,speed\n2026-05-17,1,1\n2026-05-17,2,2\n", "the same date"},
      {"date,time,speed\n2026-05-17,1200,1\n2026-05-17,1210,2\n", "on the dates of 'date'"},
      {"time (s),date,speed\n86000,2026-05-17,1\n86300,2026-05-17,2\n200,2026-05-18,3\n",
       "on the dates of 'date'"},
      {"time,speed\n46159.5,1\n46159.75,2\n", R"(unit = "excel")"},
      {"time,speed\n46159,1\n46160,2\n", R"(unit = "excel")"},
      {"Time (days),speed\n46159.5,1\n", R"(unit = "excel")"},
      {"n,logged,speed\n1,46159.5,1\n", R"(field = 'logged', unit = "excel")"},
      {"date,time,speed\n2026-05-17,09:00-10:00,1\n2026-05-17,10:00-11:00,2\n", "a span of time"},
      {"date,time,speed\n2026-05-17,23:40,1\n2026-05-17,23:50,1\n2026-05-17,00:00,2\n",
       "pass midnight"},
      {"time,speed\n740119.5,1\n", "MATLAB"},
      {"time,speed\n202605171200,1\n202605171210,2\n", R"(order = "ymd")"},
      {"time,speed\n2026051712,1\n2026051713,2\n", R"(order = "ymd")"},
      {"time,speed\n17052026,1\n18052026,2\n", R"(order = "dmy")"},
      {"time,speed\n17052026120000,1\n", R"(order = "dmy")"},
      {"time,speed\n115959,1\n120000,2\n", "without their colons"},
      {"Time (ticks),speed\n0,1\n1,2\n", "'ticks' is no unit of time"},
      {"Time (0.1 s),speed\n0,1\n1,2\n", "'0.1 s' is no unit of time"},
      {"Time (EST),speed\n2026-05-17 07:00,1\n", "zone = "},
      {"Time (PHT),speed\n2026-05-17 07:00,1\n", "zone = "},
      {"time,tz,speed\n2026-05-17 07:00,+01:00,1\n", "zone = "},
      {"Local time,speed\n2026-05-17 07:00,1\n", "zone = "},
      {"time,speed\n07:00:00,1\n21:00:00,2\n", "which day '21:00:00' is on"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(error_of(text), HasSubstr(message)) << text;
}

TEST(LogTimes, TheAdvisedKeyGivesTheTimesThatWereMeant) {
  const std::vector<std::pair<std::string_view, StampFormat>> cases{
      {"time,speed\n46159.5,1\n46159.50694,2\n", {.unit = StampUnit::excel}},
      {"time,speed\n202605171200,1\n202605171210,2\n", {.date_order = DateOrder::year_first}},
      {"time,speed\n2605171200,1\n2605171210,2\n", {.date_order = DateOrder::year_first}},
      {"time,speed\n17052026120000,1\n17052026121000,2\n", {.date_order = DateOrder::day_first}},
      {"time,speed\n26/05/17 12:00,1\n26/05/17 12:10,2\n", {.date_order = DateOrder::year_first}},
      {"Time (EDT),speed\n2026-05-17 08:00,1\n2026-05-17 08:10,2\n",
       in_zone("America/New_York").time.format},
      {"Time (UTC),speed\n2026-05-17 12:00,1\n2026-05-17 12:10,2\n",
       in_zone("America/New_York").time.format}};
  for (const auto& [text, format] : cases) {
    EXPECT_THAT(read_text(text, with_format(format)).times, ElementsAre(kNoon, kNoon + 10min))
        << text;
  }
  EXPECT_EQ(read_text("time,speed\n46159.5,1\n", with_format({.unit = StampUnit::s})).times[0],
            Time(46'159'500ms));
  EXPECT_THAT(error_of("Time (EST),speed\n2026-05-17 07:00,1\n", in_zone("Europe/Rome")),
              HasSubstr("is not the twin's"));
  EXPECT_THAT(error_of("Time (min),speed\n0,1\n", with_format({.unit = StampUnit::ms})),
              HasSubstr("another unit"));
}

TEST(LogTimes, NoOrderIsAdvisedThatTearsALogApart) {
  EXPECT_THAT(
      error_of("time,speed\n26/05/17 23:50,1\n26/05/18 00:00,2\n"),
      AllOf(HasSubstr(R"(2026-05-18, set time = { order = "ymd" })"), Not(HasSubstr("dmy"))));
  EXPECT_THAT(error_of("time,speed\n17/05/26 23:50,1\n18/05/26 00:00,2\n"),
              AllOf(HasSubstr("dmy"), Not(HasSubstr("ymd"))));
  EXPECT_THAT(error_of("time,speed\n04/05/06,1\n"),
              AllOf(HasSubstr("2006-05-04"), HasSubstr("2006-04-05"), HasSubstr("2004-05-06")));
}

/// Six hours round the end of summer time. Each row's speed is its true time.
std::vector<std::string> autumn_rows(Time first, Duration step, std::string_view zone) {
  std::vector<std::string> rows;
  for (Time time = first; time <= first + 6h; time += step) {
    const absl::Time instant = absl::FromUnixNanos(time.time_since_epoch().count());
    rows.push_back(fmt::format("{},{}", absl::FormatTime("%F %R", instant, *load_zone(zone)),
                               absl::ToUnixSeconds(instant)));
  }
  return rows;
}

void expect_true_times(const Log& log) {
  std::vector<Time> expected;
  for (const double seconds : log.columns[0]) expected.emplace_back(std::lround(seconds) * 1s);
  EXPECT_THAT(log.times, ElementsAreArray(expected));
}

TEST(LogTimes, TheOrderOfRowsPlacesThoseOfARepeatedHour) {
  for (const auto& [zone, start] :
       {std::pair{"Europe/Paris", "2026-10-24T22:00Z"}, {"America/Chicago", "2026-11-01T04:00Z"}}) {
    for (const Duration step : {10min, 30min, 60min}) {
      auto rows = autumn_rows(parse_stamp(start, {})->time, step, zone);
      for (const char* direction : {"oldest first", "newest first"}) {
        SCOPED_TRACE(fmt::format("{}, {}, {}", zone, describe(step), direction));
        const std::string text = fmt::format("time,speed\n{}\n", fmt::join(rows, "\n"));
        expect_true_times(read_text(text, in_zone(zone)));
        EXPECT_THAT(error_of(text), HasSubstr("the times have no zone"));

        LogRequest fleet = in_zone(zone);
        fleet.id_column = "id";
        std::string interleaved = "time,speed,id\n";
        for (const std::string& row : rows) interleaved += fmt::format("{0},a\n{0},b\n", row);
        expect_true_times(read_text(interleaved, fleet));
        expect_true_times(read_text(fmt::format("time,speed,id\n{},a\n{},b\n",
                                                fmt::join(rows, ",a\n"), fmt::join(rows, ",b\n")),
                                    fleet));
        std::ranges::reverse(rows);
      }
    }
  }
}

TEST(LogTimes, ALocalTimeThatIsNoOneInstantIsRefused) {
  auto rows = autumn_rows(parse_stamp("2026-10-24T22:00Z", {})->time, 30min, "Europe/Paris");
  std::ranges::sort(rows);
  const LogRequest paris = in_zone("Europe/Paris");
  EXPECT_THAT(error_of(fmt::format("time,speed\n{}\n", fmt::join(rows, "\n")), paris),
              HasSubstr("2026-10-25 02:00:00 occurs twice"));
  EXPECT_THAT(error_of("time,speed\n2026-03-29 01:30,1\n2026-03-29 02:30,2\n", paris),
              HasSubstr("2026-03-29 02:30:00 never occurs"));
  const Log ends_early = read_text("time,speed\n2026-10-25 01:45,1\n2026-10-25 02:15,2\n", paris);
  EXPECT_EQ(ends_early.times[1] - ends_early.times[0], 30min);
  const Log starts_late = read_text("time,speed\n2026-10-25 02:45,1\n2026-10-25 03:15,2\n", paris);
  EXPECT_EQ(starts_late.times[1] - starts_late.times[0], 30min);
}

}  // namespace
}  // namespace twind::ingest
