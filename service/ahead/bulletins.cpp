#include "service/ahead/bulletins.hpp"

#include <algorithm>

#include "ingest/payload/decoder.hpp"
#include "service/ahead/ahead.hpp"
#include "service/ahead/input_past.hpp"
#include "sim_core/base/archive.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;

// Messages that come closer together are parts of one issue.
constexpr Duration kShortestIssueGap = 1min;

/// Puts points in the place of those that they span, and lets go of the old.
void splice(Series& series, std::span<const SeriesPoint> points, Time now) {
  if (points.empty()) return;
  // What had run out must not seem to last until the new points begin.
  if (!series.empty() &&
      end_of(series, false) < std::min(now, points.front().time) - kShortestIssueGap)
    series.clear();
  const auto at = [&](Time time) {
    return series.begin() + static_cast<std::ptrdiff_t>(count_until(series, time));
  };
  const auto place = series.erase(at(points.front().time - Duration(1)), at(points.back().time));
  series.insert(place, points.begin(), points.end());
  const std::size_t past = count_until(series, now);
  const std::size_t old = std::max(count_until(series, now - Ahead::kLongestJudged),
                                   past - std::min(past, kMostBulletinPoints / 4));
  if (old > 1) series.erase(series.begin(), series.begin() + static_cast<std::ptrdiff_t>(old - 1));
  series.resize(std::min(series.size(), kMostBulletinPoints));
}

}  // namespace

void Bulletin::take(const BulletinIssue& issue) {
  const bool is_known = std::ranges::all_of(issue.points, [&](const SeriesPoint& point) {
    const std::size_t count = count_until(latest, point.time);
    return point.time < issue.arrival || (count > 0 && latest[count - 1] == point);
  });
  if (issue.retained && is_known && heard != kDawn) return;  // It comes again with each connection.
  splice(latest, issue.points, issue.arrival);
  const Time told = day_ahead.empty() ? kDawn : day_ahead.back().time;
  const Time open = std::max(issue.arrival, std::min(told, issue.arrival + 24h));
  splice(day_ahead, std::span(issue.points).subspan(count_until(issue.points, open)),
         issue.arrival);
  if (issues.newest() == kDawn || issue.arrival - issues.newest() >= kShortestIssueGap)
    issues.add(issue.arrival);
  heard = std::max(heard, issue.arrival);
}

void Bulletin::serialise(Archive& archive) {
  serialise_series(archive, "latest", latest);
  serialise_series(archive, "day_ahead", day_ahead);
  archive.serialise("issues", issues);
  archive.serialise("heard", heard);
  archive.require(latest.empty() || heard != kDawn, "heard");
}

Bulletins::Bulletins(const TwinSpec& spec) : spec_(&spec) {
  for (const Ahead& ahead : aheads_of(spec)) {
    all_.push_back(ahead.kind == Ahead::Kind::topic ? std::make_shared<Bulletin>() : nullptr);
  }
}

void Bulletins::share(Bulletins& common) {
  for (std::size_t i = 0; i < all_.size(); ++i) {
    if (!all_[i] || ingest::has_id(aheads_of(*spec_)[i].source)) continue;
    if (all_[i]->heard > common.all_[i]->heard) *common.all_[i] = *all_[i];
    all_[i] = common.all_[i];
  }
}

void Bulletins::serialise(Archive& archive) {
  for (std::size_t i = 0; i < all_.size(); ++i) {
    if (!all_[i]) continue;
    const Ahead& ahead = aheads_of(*spec_)[i];
    archive.group(stored_name(*spec_->blueprint, ahead.channel), [&](Archive& one) {
      if (one.same("topic", ahead.source.topic) && one.same("field", ahead.source.field))
        all_[i]->serialise(one);
    });
  }
}

}  // namespace twind::service
