#include "service/plot/seams.hpp"

#include <gmock/gmock.h>

#include "service/plot/range.hpp"

namespace twind::plot {
namespace {

using testing::ElementsAre;

Point point_at(int seconds, double value) { return {Time(std::chrono::seconds(seconds)), value}; }

TEST(Seams, ALineLeavesAtOneEdgeAndComesBackAtTheOther) {
  const std::vector line{point_at(0, 350), point_at(4, 390), point_at(12, 310)};
  EXPECT_THAT(cut_at_seams(line, {360}),
              ElementsAre(ElementsAre(point_at(0, 350), point_at(1, 360)),
                          ElementsAre(point_at(1, 0), point_at(4, 30), point_at(7, 0)),
                          ElementsAre(point_at(7, 360), point_at(12, 310))));
  EXPECT_EQ(cut_at_seams(std::vector{point_at(0, 10), point_at(1, 1e9)}, {360}).size(), 3);
}

TEST(Seams, ABandOnTheSeamShowsAtBothEdges) {
  Panel panel("heading", "deg", Wrap{360});
  Series& series = panel.add_series(Style::estimate, "");
  for (int t = 0; t < 10; ++t) {
    const double value = t % 2 == 0 ? 359 : 1;
    series.add(point_at(t, 0).time, value, value - 5, value + 5);
  }
  const auto pieces = band_pieces(series.lows.buckets(), series.highs.buckets(), {360});
  ASSERT_EQ(pieces.size(), 2);
  EXPECT_EQ(pieces[0].shift, 0);
  EXPECT_EQ(pieces[1].shift, 360);
  EXPECT_EQ(pieces[1].count, 10);
  EXPECT_EQ(value_range(panel).low, 0);
  EXPECT_EQ(value_range(panel).high, 360);
}

TEST(Seams, AnAngleThatStaysClearOfThemKeepsACloseRange) {
  Panel panel("heading", "deg", Wrap{360});
  Series& series = panel.add_series(Style::estimate, "");
  for (int t = 0; t < 10; ++t) series.add(point_at(t, 0).time, 770 + t);
  EXPECT_NEAR(value_range(panel).low, 50, 1);
  EXPECT_NEAR(value_range(panel).high, 59, 1);
}

}  // namespace
}  // namespace twind::plot
