#include <cmath>
#include <fstream>
#include <limits>
#include <random>

#include <gmock/gmock.h>
#include <unistd.h>

#include "service/plot/draw.hpp"
#include "service/plot/figure.hpp"
#include "service/plot/range.hpp"
#include "service/plot/svg.hpp"
#include "service/plot/ticks.hpp"
#include "sim_core/base/input_error.hpp"

namespace twind::plot {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNewYear = 1'767'225'600;  // 2026-01-01

Time at(double seconds) {
  return Time(std::chrono::round<Duration>(std::chrono::duration<double>(seconds)));
}

template <typename Tick>
std::vector<std::string> labels(const std::vector<Tick>& ticks) {
  std::vector<std::string> texts;
  texts.reserve(ticks.size());
  for (const Tick& tick : ticks) texts.push_back(tick.label);
  return texts;
}

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto i = text.find(part); i != std::string::npos; i = text.find(part, i + 1)) ++count;
  return count;
}

/// One pixel to a second and to a unit.
Frame unit_frame() { return {0, 0, 10, 10, {at(0), at(10)}, {0, 10}}; }

TEST(Trace, KeepsExtremesEndsAndAFairSampleInBoundedMemory) {
  Trace trace;
  for (int i = 0; i < 1'000'000; ++i) trace.add(at(i), i == 654'321 ? -50 : i % 4);
  const std::vector<Bucket>& buckets = trace.buckets();
  ASSERT_LE(buckets.size(), Trace::kMostBuckets);
  ASSERT_GE(buckets.size(), Trace::kMostBuckets / 2);
  EXPECT_EQ(trace.buckets(1).at(0).lowest, (Point{at(654'321), -50}));
  EXPECT_EQ(buckets.front().first.time, at(0));
  EXPECT_EQ(buckets.back().last.time, at(999'999));

  const auto count = static_cast<double>(buckets.size());
  for (const double value : {0, 1, 2, 3}) {
    const auto hits =
        std::ranges::count(buckets, value, [](const Bucket& b) { return b.sample.value; });
    EXPECT_NEAR(static_cast<double>(hits), count / 4, 4 * std::sqrt(count * 3 / 16));
  }
}

TEST(Trace, KeepsAGapThroughMerging) {
  Trace trace;
  for (int i = 0; i < 100'000; ++i) trace.add(at(i), i >= 40'000 && i < 45'000 ? kNan : 1);
  std::vector<Time> breaks;
  for (const Bucket& bucket : trace.buckets(100)) {
    if (bucket.broken_at != kNever) breaks.push_back(bucket.broken_at);
  }
  EXPECT_THAT(breaks, ElementsAre(at(40'000)));
}

TEST(Draw, BreaksALineAtNan) {
  Panel panel("", "");
  Series& line = panel.add_series(Style::estimate, "");
  double time = 0;
  for (const double value : {1.0, 3.0, kNan, 5.0, 4.0}) line.add(at(time++), value);
  EXPECT_THAT(draw_data(panel, unit_frame(), 100), HasSubstr(R"(d="m0 9l1-2m2-2l1 1")"));
}

TEST(Draw, HoldsAStepUntilTheNextABreakOrTheEnd) {
  Panel panel("", "");
  Series& input = panel.add_series(Style::steps, "");
  double time = 0;
  for (const double value : {1.0, 3.0, kNan, 5.0}) input.add(at(time++), value);
  EXPECT_THAT(draw_data(panel, unit_frame(), 100), HasSubstr(R"(d="m0 9l1 0l0-2l1 0m1-2l7 0")"));
}

TEST(Draw, OutlinesABand) {
  Panel panel("", "");
  Series& fan = panel.add_series(Style::forecast, "");
  fan.add(at(0), kNan, 4, 6);
  fan.add(at(5), kNan, 1, 9);
  EXPECT_THAT(draw_data(panel, unit_frame(), 100), HasSubstr(R"(d="m0 4l5-3l0 8l-5-3")"));
}

TEST(Range, IsNotFlattenedByAHugeFirstBandOrAWildReading) {
  Panel panel("", "");
  Series& twin = panel.add_series(Style::estimate, "");
  Series& sensor = panel.add_series(Style::readings, "");
  Series& truth = panel.add_series(Style::reference, "");
  for (int i = 0; i < 1000; ++i) {
    const double value = std::sin(i / 50.0);
    const double sd = i < 30 ? 1e6 : 0.1;
    twin.add(at(i), value, value - sd, value + sd);
    sensor.add(at(i), i == 500 ? 1e9 : value);
    truth.add(at(i), i == 600 ? -20 : value);
  }
  EXPECT_NEAR(value_range(panel).low, -1.2, 0.1);
  EXPECT_NEAR(value_range(panel).high, 1.2, 0.1);
}

TEST(Range, ShowsAFirstGuessAShortPulseAndALevel) {
  Panel learned("", ""), input("", "");
  Series& friction = learned.add_series(Style::estimate, "");
  Series& voltage = input.add_series(Style::steps, "");
  for (int i = 0; i < 1000; ++i) {
    const double value = 5 + 0.5 * std::exp(-i / 3.0);
    friction.add(at(i), value, value - 0.02, value + 0.02);
    voltage.add(at(i), i == 500 ? 1000 : i % 2);
  }
  input.add_level(-300, "");
  EXPECT_GT(value_range(learned).high, 5.5);
  EXPECT_GT(value_range(input).high, 1000);
  EXPECT_LT(value_range(input).low, -300);
}

TEST(Ticks, LabelValuesOfAnySize) {
  EXPECT_THAT(labels(value_ticks({4.995e-4, 5.025e-4}, 3)),
              ElementsAre("5.00e-4", "5.01e-4", "5.02e-4"));
  EXPECT_THAT(labels(value_ticks({-1e8, 2.2e9}, 3)), ElementsAre("0", "1e9", "2e9"));
  EXPECT_THAT(labels(value_ticks({-0.6, 1.1}, 4)), ElementsAre("−0.5", "0", "0.5", "1.0"));
}

TEST(Ticks, FallOnRoundTimes) {
  const auto utc = [](double from, double to) {
    return labels(time_ticks({at(kNewYear + from), at(kNewYear + to)}, TimeAxis::utc, 4));
  };
  EXPECT_THAT(utc(0.05, 0.7), ElementsAre("00:00:00.2", "00:00:00.4", "00:00:00.6"));
  EXPECT_THAT(utc(7, 59), ElementsAre("00:00:15", "00:00:30", "00:00:45"));
  EXPECT_THAT(utc(-5000, 5000), ElementsAre("23:00", "Jan 01", "01:00"));
  EXPECT_THAT(utc(-1e6, 2e7), ElementsAre("Jan 2026", "Mar 2026", "May 2026", "Jul 2026"));
  EXPECT_THAT(utc(0, 2e8), ElementsAre("2026", "2028", "2030", "2032"));
  EXPECT_THAT(labels(time_ticks({at(-0.7), at(1)}, TimeAxis::seconds, 4)),
              ElementsAre("−0.5", "0", "0.5", "1"));
  EXPECT_EQ(time_caption({at(kNewYear), at(kNewYear + 9)}, TimeAxis::utc), "2026-01-01 (UTC)");
}

TEST(Svg, KeepsUsersTextAsText) {
  EXPECT_EQ(escaped("<a&\"ω°😀"), "&#60;a&#38;&#34;ω°😀");
  for (const char* bad : {"\x01", "\x7F", "\x80", "\xFF", "\xC0\xAF", "\xC2\x85", "\xE2\x82",
                          "\xED\xA0\x80", "\xEF\xBF\xBF", "\xF4\x90\x80\x80"}) {
    EXPECT_EQ(escaped(std::string(bad) + "x"), "\uFFFDx");
  }
  const std::string name = "<b>";
  Figure figure(name, name);
  Panel& panel = figure.add_panel(name, name);
  panel.add_series(Style::estimate, name, name).add(at(0), 1, 0, 2);
  panel.add_level(1, name);
  figure.add_span(at(0), kNever, name);
  figure.add_event(at(1), name);
  EXPECT_EQ(occurrences(to_svg(figure), name), 0);
  EXPECT_EQ(occurrences(to_svg(figure), escaped(name)), 10);
}

TEST(Figure, DrawsEmptyConstantAndExtremeData) {
  Figure empty("");
  empty.add_panel("speed").add_series(Style::estimate, "twin").add(at(0), kNan);
  EXPECT_THAT(to_svg(empty), HasSubstr("no data"));

  for (const double value : {0.0, 5.01e-4, -1e9, 1e-320, 1e299, 1.7e308}) {
    for (const double end : {0.0, 1e-9, 5e9}) {
      Figure figure("", "", end > 1 ? TimeAxis::utc : TimeAxis::seconds);
      Panel& panel = figure.add_panel("");
      Series& series = panel.add_series(Style::estimate, "");
      series.add(at(0), value, -kInfinity, kInfinity);
      series.add(at(end), value, -kInfinity, kInfinity);
      EXPECT_GE(value_ticks(value_range(panel), 5).size(), 2U) << value;
      EXPECT_THAT(to_svg(figure), Not(testing::ContainsRegex("nan|inf"))) << value;
    }
  }
}

TEST(Figure, ThinsCrowdedEventsAndKeepsALoneOne) {
  Figure figure("");
  figure.add_panel("");
  figure.add_event(at(20'000), "overheats");
  for (int i = 0; i < 10'000; ++i) figure.add_event(at(i), "glitch");
  EXPECT_LE(figure.events().size(), kMostNotes);
  const std::string svg = to_svg(figure);
  EXPECT_EQ(occurrences(svg, "overheats"), 1);
  // They crowd half of the page, where no more than 15 such words fit side by side.
  EXPECT_THAT(occurrences(svg, "glitch"), testing::AllOf(testing::Ge(5), testing::Le(15)));
}

TEST(Figure, StaysSmallWhenFullAndRefusesMore) {
  std::mt19937 generator(1);
  std::normal_distribution<double> noise;
  Figure figure("");
  while (figure.panels().size() < kMostPanels) {
    Panel& panel = figure.add_panel("state");
    Series& twin = panel.add_series(Style::estimate, "twin");
    Series& sensor = panel.add_series(Style::readings, "sensor");
    for (int i = 0; i < 2000; ++i) {
      const double value = noise(generator);
      twin.add(at(i), value, value - 1, value + 1);
      sensor.add(at(i), noise(generator));
      panel.mark(Mark::late, at(i), value);
    }
  }
  for (int i = 0; i < 2000; ++i) figure.add_span(at(i), at(i + 0.5), "dropout");
  EXPECT_LE(figure.spans().size(), kMostNotes);
  EXPECT_LE(to_svg(figure).size(), kLargestSvgBytes);
  EXPECT_THROW(figure.add_panel("one more"), InputError);
}

TEST(Figure, IsWrittenOrSaysWhyNot) {
  const Figure figure("Motor");
  const std::string path = testing::TempDir() + std::to_string(getpid()) + "-figure.svg";
  write_svg(figure, path);
  std::ifstream file(path);
  EXPECT_EQ(std::string(std::istreambuf_iterator<char>(file), {}), to_svg(figure));
  EXPECT_THAT([&] { write_svg(figure, path + "/plot.svg"); },
              testing::ThrowsMessage<InputError>(HasSubstr("Not a directory")));
  std::filesystem::remove(path);
}

}  // namespace
}  // namespace twind::plot
