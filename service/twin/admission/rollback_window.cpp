#include "service/twin/admission/rollback_window.hpp"

#include <algorithm>

#include "sim_core/base/archive.hpp"

namespace twind::service {
namespace {

using namespace std::chrono_literals;

// A gap stays open until live readings have gone on for this many times its length.
constexpr int kPatienceInGaps = 10;
constexpr Duration kMostPatience = 24h;
constexpr std::size_t kMostGaps = 64;

// A backlog is taken to have ended after a pause this long.
constexpr Duration kBacklogPause = 10min;

// At 24 bytes a sample: about 100 MB, 400 MB and 1.2 GB.
constexpr std::size_t kFleetWaiting = 4'000'000;
constexpr std::size_t kFleetFilling = 16'000'000;
constexpr std::size_t kFleetMost = 48'000'000;
constexpr std::size_t kSamplesInANotice = 10;

// Each wake-up goes through the open notices. Those of the last hour are kept however many.
constexpr std::size_t kMostOpenNotices = 10'000;
constexpr Duration kNoticesKept = 1h;

}  // namespace

WindowLimits WindowLimits::of_fleet(std::size_t twins, std::size_t load) {
  const auto within = [&](std::size_t own, std::size_t fleet) {
    return load <= fleet ? own : std::min(own, fleet / twins);
  };
  const WindowLimits alone;
  return {within(alone.waiting, kFleetWaiting), within(alone.filling, kFleetFilling),
          within(alone.most, kFleetMost)};
}

std::size_t WindowLimits::load_of(const Timeline& timeline) {
  return timeline.journal().size() + kSamplesInANotice * timeline.notices().size();
}

RollbackWindow::RollbackWindow(const TwinSpec& spec)
    : spec_(&spec), buffer_(spec.sync.buffer), newest_of_(spec.sources.size(), kDawn) {}

void RollbackWindow::add(const Sample& sample, Time arrival) {
  const Duration least = spec_->sync.rollback;
  Time& own = newest_of_[sample.signal];
  if (!spec_->sync.rollback_stated) {
    if (sample.time < arrival - least) last_backlog_ = arrival;
    if (sample.time > own) {
      // That a signal sent on change was quiet says nothing, unless all the others were too.
      const bool regular = spec_->silences[sample.signal].times_out;
      open_gap(regular ? own : std::min(newest_, sample.time), sample.time, arrival);
    } else if (sample.time < own - least) {
      for (Gap& gap : gaps_) {
        if (gap.from > sample.time || sample.time > gap.to) continue;
        gap.until = std::max(gap.until, arrival + kBacklogPause);
      }
    }
  }
  own = std::max(own, sample.time);
  newest_ = std::max(newest_, sample.time);
  buffer_.add(sample.time, arrival);
  ++added_;
}

// Its patience runs from the arrival, so every gap of a backlog is open until readings are live.
void RollbackWindow::open_gap(Time from, Time to, Time arrival) {
  const Duration least = spec_->sync.rollback;
  const Duration patience =
      from == kDawn ? least
                    : kPatienceInGaps * std::min(to - from, kMostPatience / kPatienceInGaps);
  const Time until = std::max(to, arrival) + patience;
  if (from != kDawn && until <= from + least) return;
  for (Gap& gap : gaps_) {
    if (gap.from == kDawn && from != kDawn && from <= gap.to) {
      gap.until = std::max(gap.until, until);  // Now the pace of the first sample is known.
    }
  }
  auto near = std::ranges::find_if(gaps_, [&](const Gap& gap) {
    return gap.from == from ||
           (from != kDawn && gap.from <= from && gap.from >= from - (until - from) / 4);
  });
  if (near == gaps_.end() && gaps_.size() < kMostGaps) return gaps_.push_back({from, to, until});
  if (near == gaps_.end()) --near;
  *near = {std::min(near->from, from), std::max(near->to, to), std::max(near->until, until)};
}

bool RollbackWindow::is_expected(std::size_t signal) const {
  return spec_->silences[signal].times_out &&
         (newest_of_[signal] != kDawn || !spec_->blueprint->channels[signal].optional);
}

Time RollbackWindow::oldest_wanted() {
  if (added_ >= newest_of_.size()) {  // No oftener, so that it costs the same for every sample.
    added_ = 0;
    laggard_ = newest_;
    for (std::size_t i = 0; i < newest_of_.size(); ++i) {
      if (is_expected(i)) laggard_ = std::min(laggard_, newest_of_[i]);
    }
  }
  std::erase_if(gaps_, [&](const Gap& gap) { return gap.until <= newest_ || gap.to < edge_; });
  Time oldest = laggard_;
  for (const Gap& gap : gaps_) oldest = std::min(oldest, gap.from);
  return oldest;
}

Time RollbackWindow::edge(Time now, const Timeline& timeline, const WindowLimits& limits) {
  const Sync& sync = spec_->sync;
  const Journal& journal = timeline.journal();
  edge_ = std::max(
      {edge_, now - sync.backlog, std::min(now, journal.time_of_newest(kMostJournalSamples / 2))});
  const Time usual = newest_ == kDawn ? kDawn : std::min(released(now), newest_ - sync.rollback);
  if (sync.rollback_stated) return edge_ = std::max(edge_, usual);
  if (newest_of_.empty()) return edge_ = std::max(edge_, now - sync.rollback);

  const std::size_t samples = last_backlog_ > now - kBacklogPause ? limits.filling : limits.waiting;
  edge_ =
      std::max(edge_, std::min(usual, std::max(oldest_wanted(), journal.time_of_newest(samples))));
  const Notices& notices = timeline.notices();
  const std::size_t most = std::min(samples / kSamplesInANotice, kMostOpenNotices);
  if (notices.size() > most) {
    edge_ = std::max(edge_, std::min(notices[notices.size() - most - 1].time, now - kNoticesKept));
  }
  return edge_;
}

void RollbackWindow::serialise(Archive& archive) {
  archive.serialise("buffer", buffer_);
  archive.serialise("newest", newest_);
  archive.serialise("edge", edge_);
  archive.serialise("last_backlog", last_backlog_);
  archive.list("gaps", gaps_, [](Archive& one, Gap& gap) {
    one.serialise("from", gap.from);
    one.serialise("to", gap.to);
    one.serialise("until", gap.until);
  });
  archive.require(gaps_.size() <= kMostGaps, "gaps");
  archive.group("newest_of", [&](Archive& all) {
    for (std::size_t i = 0; i < newest_of_.size(); ++i) {
      all.serialise(stored_name(*spec_->blueprint, i), newest_of_[i]);
    }
  });
  if (archive.reading()) added_ = newest_of_.size();
}

}  // namespace twind::service
