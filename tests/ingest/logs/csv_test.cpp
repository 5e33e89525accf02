#include <cmath>
#include <system_error>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "ingest/logs/csv_writer.hpp"
#include "ingest/logs/log.hpp"
#include "sim_core/base/random.hpp"
#include "tests/ingest/logs/read_text.hpp"

namespace twind::ingest {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;

TEST(CsvLog, ReadsTheSameHoweverItWasSaved) {
  for (const std::string_view text : {
           "time,speed\n0,1.5\n0.5,1234.5\n",
           "time;speed\r\n0;1,5\r\n0,5;1234,5",
           "time\tspeed\r0\t1.5\r0.5\t1234.5\r",
           "time|speed\r\r\n0|1.5\r\r\n0.5|1234.5\r\r\n",
           "\xEF\xBB\xBFsep=;\ntime;speed\n0;1,5\n0,5;1.234,5\n",
           "time,speed\n0,\"1,5\"\n\"0,5\",\"1 234,5\"\n",
           "time,speed\n0,1.5\n0.5,\"1,234.5\"\n",
           "Bench 2, run 7\nRate,100\n\n# say \"hi\ntime,speed\ns,rad/s\n0,1.5\n0.5,1234.5\n",
           " \"TIME\" , Speed ,,\n,,,\n 0 , 1.5 ,,\n\n# paused\n0.5,1234.5,\n",
           "# time,speed\n0.0e+00,1.5e+00\n5.0e-01,1.2345e+03\n",
           ",t,speed\n0,0.5,1234.5\n1,0,1.5\n",
           "speed,time,note\n1.5,0,\"two\nlines\"\nspeed,time,note\n1234.5,0.5\n",
           "time,speed\n[ms],[rpm]\n0,1.5\n500,1234.5\n",
           "time,speed\n-,-\n0,1.5\n0.5,1234.5\n",
           "Time (ms),speed\n0,1.5\n500,1234.5\n",
           "  time   speed\n   0.0     1.5\n   0.5  1234.5\n",
           "# Time (s)   speed  note\n0 1,5 \"a b\"\n0,5\t1234,5  -\n",
           ("LabVIEW Measurement\t\nTime\t08:15:00\n***End_of_Header***\t\n\t\nChannels\t1\t\n"
            "Samples\t2\t2\nX0\t0\t0\nX_Dimension\tTime\tTime\n***End_of_Header***\t\t\n"
            "X_Value\tspeed\tload\tComment\n0\t1,5\t7\n0,5\t1234,5\t7\n"),
           "Model,DL9,,\nPoints,2,2,2\nRange,5,5,5\ntime,speed,a,b\n0,1.5,0,0\n0.5,1234.5,0,0\n",
           "time,speed,Start,Increment\nSecond,Volt,0,5e-1\n0,1.5\n0.5,1234.5\n",
           "time,speed\n0,1.5\n0.5,1234.5\nTotal,1236\n",
           "n,time,speed\n1,0,1.5\n2,0.5,1234.5\n\nSum:,0.5,1236\n,Average,618\n",
           "time,speed\n0,1.5\nspeed,load,time\n1234.5,7,0.5\n",
           "time,speed\n00:00:00,1.5\n00:00:00.5,1234.5\n",
       }) {
    SCOPED_TRACE(text);
    const Log log = read_text(text);
    EXPECT_THAT(log.times, ElementsAre(Time(0ms), Time(500ms)));
    EXPECT_THAT(log.columns[0], ElementsAre(1.5, 1234.5));
    EXPECT_TRUE(log.plain_seconds);
  }
}

TEST(CsvLog, NamesTheLineAndTheCause) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {"time,speed\r\r\n\r\r\n0,1\r\r\n1,fast\r\r\n", ":4: column 'speed': 'fast' is not a number"},
      {"time,speed,n\n0,1,\"a\nb\"\nsoon,2\n", ":4: column 'time': 'soon' is not a time"},
      {"time,speed\n0,1\n1,2,5\n", ":3: the row has 3 cells"},
      {"time,speed,speed\n0,1,2\n", ":1: columns 2 and 3 are both named 'speed'"},
      {"time,sped\n0,1\n", "did you mean 'sped'?"},
      {"time,speed\n0,\"1,234\"\n", ":2: column 'speed': '1,234' is ambiguous"},
      {"time;speed\n0;1,5\n1;1.234\n", ":3: column 'speed': '1.234' is ambiguous"},
      {"time,speed\n01/03/2026 10:00,1\n", "order = \"dmy\""},
      {"time,speed\n13/03/2026 10:00,1\n03/14/2026 10:00,1\n", ":3: column 'time'"},
      {"time,speed\n2026-03-01T10:00:00Z,1\n5,1\n", ":3: column 'time': '5' is plain seconds"},
      {"date,speed\n46082.5,1\n", "a spreadsheet's day number"},
      {"time,speed\n46085.416666667,1\n46085.416678241,2\n", "a spreadsheet's day numbers"},
      {"time;speed\n46085,41667;1\n46085,45833;2\n", "a spreadsheet's day numbers"},
      {"day,speed\n20260228,1\n20260301,2\n", "look like dates"},
      {"time speed load\n0 1 2\n1 2\n2 3 4\n", ":3: the row has 2 cells"},
      {"time,speed,n\n0,1,1\ntime,rpm,n\n1,2,2\n", "the header on line 3 lacks it"},
      {"time,speed\n0,\"1\n1,2\n", ":2: a quote opens here"},
      {"speed\n1\n2\n", "period"},
      {"0,1\n1,2\n", "no header"},
      {"time,speed\n", "no rows"},
      {"\n", "is empty"},
      {"\xFF\xFEt", "UTF-16"},
  };
  for (const auto& [text, message] : cases) EXPECT_THAT(error_of(text), HasSubstr(message)) << text;
}

TEST(CsvLog, ALaterRowSettlesDayAndMonth) {
  const auto first_time = [](std::string_view text) {
    return format_time(read_text(text).times[0]);
  };
  EXPECT_EQ(first_time("time,speed\n01/03/2026 10:00,1\n13/03/2026 10:00,2\n"),
            "2026-03-01T10:00:00.000Z");
  EXPECT_EQ(first_time("Date,Time,speed\n01/03/2026,10:00:00,1\n01/13/2026,10:00:00,2\n"),
            "2026-01-03T10:00:00.000Z");
  LogRequest request;
  request.time.format.date_order = DateOrder::month_first;
  const Log log = read_text("time,speed\n01/03/2026 10:00,1\n", request);
  EXPECT_EQ(format_time(log.times[0]), "2026-01-03T10:00:00.000Z");
  EXPECT_FALSE(log.plain_seconds);
}

TEST(CsvLog, SecondsThatAreNearADayNumberNeedTheirUnit) {
  for (const std::string_view rows :
       {"46085.41,1\n46085.42,2\n", "46085.416713,1\n46085.517208,2\n"}) {
    EXPECT_THAT(error_of("time,speed\n" + std::string(rows)), HasSubstr("unit = \"s\""));
    const Log log = read_text("time,speed\ns\n" + std::string(rows));
    EXPECT_NEAR(to_seconds(log.times[0].time_since_epoch()), 46085.41, 0.01) << rows;
  }
}

TEST(CsvLog, SpacesMayPartADateFromItsTime) {
  for (const std::string_view text :
       {"time speed\n2026-03-01 10:00:00 7\n", "date time speed\n2026-03-01 10:00:00 7\n"}) {
    const Log log = read_text(text);
    EXPECT_EQ(format_time(log.times[0]), "2026-03-01T10:00:00.000Z");
    EXPECT_THAT(log.columns[0], ElementsAre(7));
  }
}

TEST(CsvLog, OnlyReadingsTakeAPeriod) {
  const LogRequest request{.columns = {"speed"},
                           .time = {.kind = TimeSource::Kind::period, .period = 1s}};
  for (const std::string_view text :
       {"speed,Start,Increment,\nVolt,0,1\n4,\n5,\n", "n,speed\n\n1,4\n2,5\n\nTotal,9\n\n"}) {
    EXPECT_THAT(read_text(text, request).columns[0], ElementsAre(4, 5)) << text;
  }
  EXPECT_THAT(error_of("speed\n4\n\n5\n", request),
              HasSubstr(":4: with a `period`, the empty row"));
}

TEST(CsvLog, TimesOfDayCrossMidnight) {
  const Log log = read_text("time,speed\n23:59:59,1\n00:00:01,2\n");
  EXPECT_EQ(log.times[1] - log.times[0], 2s);
}

TEST(CsvLog, SortsStablyWithIdsAndMissingValues) {
  const Log log = read_text("time,id,speed\n2,a,ON\n1,b,\n1,a,3\n0,b,nan\n",
                            {.columns = {"speed"}, .id_column = "id"});
  EXPECT_THAT(log.columns[0], ElementsAre(IsNan(), IsNan(), 3, 1));
  EXPECT_THAT(log.ids, ElementsAre("a", "b"));
  EXPECT_THAT(log.id_of_row, ElementsAre(1, 1, 0, 0));
}

TEST(CsvLog, APeriodCountsEachAssetsRows) {
  const Log log = read_text("id,speed\na,1\nb,2\na,3\n",
                            {.columns = {"speed"},
                             .time = {.kind = TimeSource::Kind::period, .period = 100ms},
                             .id_column = "id"});
  EXPECT_THAT(log.times, ElementsAre(Time(0ms), Time(0ms), Time(100ms)));
}

TEST(CsvLog, CountsLinesAcrossBlocks) {
  for (std::size_t padding = 0; padding < 6; ++padding) {
    std::string text = std::string(padding, ' ') + "time,speed\r\r\n";
    for (int row = 0; row < 50'000; ++row) text += "0,1\r\r\n";
    EXPECT_THAT(error_of(text + "0,x"), HasSubstr(":50002: "));
  }
}

TEST(CsvLog, ReadsMeasuredLogs) {
  const auto scope = measured_data("motor-labeca/WV_2O_5.CSV");
  const auto heater = measured_data("tclab/tclab_step_test.csv");
  if (!scope || !heater) GTEST_SKIP() << "the measured data is absent";
  const Log log = read_log(InputFile(*scope), {.columns = {"C1 in V"}});
  EXPECT_EQ(log.rows(), 50'000);
  EXPECT_EQ(log.times[1] - log.times[0], 120us);
  EXPECT_EQ(read_log(InputFile(*heater), {.columns = {"T1"}}).rows(), 901);
}

TEST(CsvTable, KeepsRowsOfTextUnderTheHeader) {
  const TempFolder folder;
  CsvTable table(InputFile(folder.write("assets.csv", "id,size\nA,-\n#7,2\nB,3\n")));
  std::vector<std::string> ids;
  while (table.next()) ids.emplace_back(table.text(table.column("ID")));
  EXPECT_THAT(ids, ElementsAre("A", "#7", "B"));
}

TEST(CsvWriter, NumbersReadBackExactly) {
  const TempFolder folder;
  CsvWriter writer(folder.file("out.csv"));
  writer.text("time");
  writer.text("x");
  writer.end_row();
  Random random(1);
  std::vector<double> values;
  for (int row = 0; row < 1000; ++row) {
    writer.number(row);
    writer.number(values.emplace_back(random.normal() * std::pow(10, random.uniform(-30, 30))));
    writer.end_row();
  }
  writer.finish();
  EXPECT_EQ(read_log(InputFile(folder.file("out.csv")), {.columns = {"x"}}).columns[0], values);
}

TEST(CsvWriter, TextStaysText) {
  const TempFolder folder;
  CsvWriter writer(folder.file("out.csv"));
  for (const char* text : {"pump", "a,\"b\"", "=1+1", "-0.5", "@x"}) writer.text(text);
  writer.number(INFINITY);
  writer.end_row();
  writer.finish();
  EXPECT_EQ(folder.read("out.csv"), "pump,\"a,\"\"b\"\"\",'=1+1,-0.5,'@x,\n");
}

TEST(CsvWriter, ReportsAFullDisk) {
  CsvWriter writer("/dev/full");
  writer.end_row();
  EXPECT_THROW(writer.finish(), std::system_error);
}

}  // namespace
}  // namespace twind::ingest
