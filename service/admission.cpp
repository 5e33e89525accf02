#include "service/admission.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sim_core/archive.hpp"

namespace twind {
namespace {

// Arrivals this close together are one batch, even if they are separate messages.
constexpr Duration kBurst = std::chrono::milliseconds(500);

// A sample or two beyond the window are the link's doing; this many in a row suggest a clock.
constexpr int kRefusalsForAClock = 10;

// Refusals closer together than this are one episode, and one event.
constexpr Duration kComplaintPause = std::chrono::minutes(10);

std::string complaint(const std::string& signal, Duration ahead, const Sync& sync) {
  const bool early = ahead > Duration();
  const bool past_backlog = -ahead > sync.backlog;
  const std::string limit = fmt::format(
      "; if they really are that late, raise {} under [sync] from {}",
      past_backlog ? "backlog" : "rollback", describe(past_backlog ? sync.backlog : sync.rollback));
  return fmt::format(
      "stamps of {} are {} {} this host's clock, and are refused as {}. If they are local time, "
      "set zone = \"Area/City\"; if the device's clock is wrong, set time = {{ clock = \"device\" "
      "}}{}",
      signal, describe(std::chrono::abs(ahead)), early ? "ahead of" : "behind",
      early ? "future" : "too_late", early ? "" : limit);
}

}  // namespace

Admission::Admission(const TwinSpec& spec)
    : spec_(&spec), stamper_(spec), buffer_(spec.sync.buffer), signals_(spec.sources.size()) {}

void Admission::admit(std::span<const Reading> readings, const Arrival& arrival, Timeline& timeline,
                      Counts& counts, std::vector<Sample>& entered, Notices& news) {
  // One edge for the whole message, so that the order within a batch makes no difference.
  const Time oldest = edge(arrival.time, timeline);
  const Time released = buffer_.released(arrival.time);
  stamper_.observe(readings, arrival, news);
  bool rolled_back = false;
  for (const Reading& reading : readings) {
    ++counts.samples;
    const std::optional<Time> stamp = stamper_.stamp(reading, arrival);
    Sample sample{stamp.value_or(arrival.time), spec_->blueprint->channels[reading.signal].kind,
                  reading.signal, reading.value.value_or(0)};
    if (!reading.value) {
      ++counts.missing;
    } else if (!stamp && arrival.retained && sample.kind == SampleKind::sensor) {
      ++counts.retained;
    } else if (sample.time > arrival.time + arrival.most_ahead) {
      ++counts.future;
      refuse_stamp(sample, arrival, news);
    } else if (sample.time < oldest) {
      ++counts.too_late;
      refuse_stamp(sample, arrival, news);
      const bool room = timeline.journal().size() < kMostJournalSamples;
      if (!room || !move_to_edge(sample, oldest, arrival.time)) continue;
      timeline.insert(sample);
      entered.push_back(sample);
    } else if (is_duplicate(sample, timeline)) {
      ++counts.duplicate;
    } else if (timeline.journal().size() >= kMostJournalSamples) {
      ++counts.overflow;
    } else if (sample.time < launch_) {
      ++counts.accepted;
      last_heard_ = arrival.time;
      if (!move_to_edge(sample, launch_, arrival.time)) continue;
      timeline.insert(sample);
      entered.push_back(sample);
    } else {
      ++counts.accepted;
      last_heard_ = arrival.time;
      rolled_back = rolled_back || sample.time < released;
      signals_[sample.signal].refusals = 0;
      newest_ = std::max(newest_, sample.time);
      note_arrival(sample, arrival.time);
      buffer_.add(sample.time, arrival.time);
      timeline.insert(sample);
      entered.push_back(sample);
    }
  }
  if (rolled_back) ++counts.rollbacks;
}

Time Admission::edge(Time now, const Timeline& timeline) {
  const Sync& sync = spec_->sync;
  edge_ = std::max(edge_, now - sync.backlog);
  if (newest_ != kDawn) {
    edge_ = std::max(edge_, std::min(buffer_.released(now), newest_ - sync.rollback));
  }
  if (const auto& journal = timeline.journal(); journal.size() > kMostJournalSamples / 2) {
    edge_ = std::max(edge_, std::min(now, journal[journal.size() - kMostJournalSamples / 2].time));
  }
  return edge_;
}

Time Admission::awaited_until(std::uint32_t signal) const {
  const Signal& heard = signals_[signal];
  if (heard.arrivals.newest() == kDawn) return kDawn;
  return heard.arrivals.newest() + spec_->silences[signal].timeout.value_or(std::max(
                                       default_timeout(heard.arrivals.seconds()), 2 * heard.delay));
}

bool Admission::is_duplicate(const Sample& sample, const Timeline& timeline) const {
  const Signal& signal = signals_[sample.signal];
  return timeline.holds(sample, sample.time == signal.moved_to ? signal.moved : 0);
}

// An input that is too late may still be the best that is known of its signal.
bool Admission::move_to_edge(Sample& sample, Time edge, Time arrival) {
  Signal& signal = signals_[sample.signal];
  if (sample.kind != SampleKind::input || sample.time <= signal.newest) return false;
  note_arrival(sample, arrival);
  signal.moved = signal.moved_to == edge ? signal.moved + 1 : 1;
  signal.moved_to = sample.time = edge;
  return true;
}

void Admission::note_arrival(const Sample& sample, Time arrival) {
  Signal& signal = signals_[sample.signal];
  if (sample.time > signal.newest) {
    signal.newest = sample.time;
    signal.arrivals.add(arrival);
  }
  // A straggler says nothing of the next message, but the older part of a batch does.
  if (signal.arrivals.newest() != arrival) return;
  if (signal.burst_start < arrival - kBurst) {
    signal.burst_start = arrival;
    signal.delay = {};
  }
  signal.delay = std::max(signal.delay, std::min(arrival - sample.time, spec_->sync.backlog));
}

void Admission::refuse_stamp(const Sample& sample, const Arrival& arrival, Notices& news) {
  if (arrival.retained) return;  // Its age says nothing of any clock.
  int& refusals = signals_[sample.signal].refusals;
  refusals = std::min(refusals + 1, kRefusalsForAClock);
  const Duration ahead = sample.time - arrival.time;
  const bool plausible = ahead < Duration() && -ahead <= spec_->sync.backlog;
  if (plausible && refusals < kRefusalsForAClock) return;
  if (last_complaint_ < arrival.time - kComplaintPause) {
    const std::string& name = spec_->blueprint->channels[sample.signal].name;
    news.push_back({arrival.time, NoticeKind::clock, name, complaint(name, ahead, spec_->sync)});
  }
  last_complaint_ = arrival.time;
}

// When it arrived is not known, so it is taken to have been as late as its signal last was.
void Admission::recall(const Sample& sample) {
  if (sample == spec_->blueprint->launch(sample.time)) launch_ = sample.time;
  if (sample.kind == SampleKind::setting) return;
  Signal& signal = signals_[sample.signal];
  signal.newest = std::max(signal.newest, sample.time);
  signal.arrivals.skip_to(sample.time + signal.delay);
  newest_ = std::max(newest_, sample.time);
  last_heard_ = std::max(last_heard_, sample.time);
  buffer_.add(sample.time, sample.time);
  stamper_.recall(sample);
}

void Admission::keep(Archive& archive) {
  archive.keep("stamper", stamper_);
  archive.keep("buffer", buffer_);
  archive.keep("newest", newest_);
  archive.keep("edge", edge_);
  archive.keep("launch", launch_);
  archive.keep("last_complaint", last_complaint_);
  archive.keep("last_heard", last_heard_);
  archive.group("signals", [&](Archive& all) {
    for (std::size_t i = 0; i < signals_.size(); ++i) {
      all.group(stored_name(*spec_->blueprint, i), [&signal = signals_[i]](Archive& one) {
        one.keep("newest", signal.newest);
        one.keep("arrivals", signal.arrivals);
        one.keep("delay", signal.delay);
        one.keep("burst_start", signal.burst_start);
        one.keep("refusals", signal.refusals);
        one.keep("moved_to", signal.moved_to);
        one.keep("moved", signal.moved);
      });
    }
  });
}

}  // namespace twind
