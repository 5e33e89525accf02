#include "service/twin/admission/admission.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "sim_core/base/archive.hpp"

namespace twind::service {
namespace {

// Arrivals this close together are one batch, even if they are separate messages.
constexpr Duration kBurst = std::chrono::milliseconds(500);

// A sample or two beyond the window are the link's doing; this many in a row suggest a clock.
constexpr int kRefusalsForAClock = 10;

// Refusals closer together than this are one episode, and one event.
constexpr Duration kComplaintPause = std::chrono::minutes(10);

// Unless `backlog` says that more is usual, no longer delay than this puts off a dropout.
constexpr Duration kLongestUsualDelay = std::chrono::hours(1);

// A gateway that is back begins to send what it has stored within this time, and pauses no longer.
constexpr Duration kBacklogAwaited = std::chrono::seconds(10);

constexpr std::string_view kClockAdvice =
    "If they are local time, set zone = \"Area/City\"; if the device's clock is wrong, set time = "
    "{ clock = \"device\" }";

std::string refusal_of_stamps(const std::string& signal, Duration ahead, const Sync& sync) {
  const bool early = ahead > Duration();
  const bool past_backlog = -ahead > sync.backlog;
  const std::string limit = fmt::format(
      "; if they really are that late, raise {} under [sync] from {}",
      past_backlog ? "backlog" : "rollback", describe(past_backlog ? sync.backlog : sync.rollback));
  return fmt::format("stamps of {} are {} {} this host's clock, and are refused as {}. {}{}",
                     signal, describe(std::chrono::abs(ahead)), early ? "ahead of" : "behind",
                     early ? "future" : "too_late", kClockAdvice, early ? "" : limit);
}

}  // namespace

Admission::Admission(const TwinSpec& spec)
    : spec_(&spec), stamper_(spec), window_(spec), signals_(spec.sources.size()) {}

template <class Words>
void Admission::complain(const Sample& sample, Time now, Notices& news, Words words) {
  if (last_complaint_ < now - kComplaintPause) {
    const std::string& name = spec_->blueprint->channels[sample.signal].name;
    news.push_back({now, NoticeKind::clock, name, words(name)});
  }
  last_complaint_ = now;
}

void Admission::admit(std::span<const ingest::Reading> readings, const Arrival& arrival,
                      Timeline& timeline, Counts& counts, std::vector<Sample>& entered,
                      Notices& news) {
  // One edge for the whole message, so that the order within a batch makes no difference.
  const Time oldest = edge(arrival.time, timeline);
  const Time released = window_.released(arrival.time);
  const std::size_t most = spec_->sync.rollback_stated ? kMostJournalSamples : limits_.most;
  stamper_.observe(readings, arrival, news);
  bool rolled_back = false;
  for (const ingest::Reading& reading : readings) {
    ++counts.samples;
    const std::optional<Time> stamp = stamper_.stamp(reading, arrival);
    Sample sample{stamp.value_or(arrival.time), spec_->blueprint->channels[reading.signal].kind,
                  reading.signal, reading.value.value_or(0)};
    const bool room = timeline.journal().size() < most;
    bool enters = false;
    if (!reading.value) {
      ++counts.missing;
    } else if (!stamp && arrival.retained && sample.kind == SampleKind::sensor) {
      ++counts.retained;
    } else if (!stamp && to_seconds(arrival.queued) > signals_[sample.signal].arrivals.seconds()) {
      ++counts.too_late;
      complain(sample, arrival.time, news, [&](const std::string& name) {
        return fmt::format(
            "readings of {} waited at the broker for up to {}, and with no stamp to place them are "
            "refused as too_late. Have the device send the date and time",
            name, describe(arrival.queued));
      });
      enters = room && sample.kind == SampleKind::input;  // The last is the best that is known.
    } else if (sample.time > arrival.time + arrival.most_ahead) {
      ++counts.future;
      refuse_stamp(sample, arrival, news);
    } else if (sample.time < oldest) {
      ++counts.too_late;
      refuse_stamp(sample, arrival, news);
      enters = room && move_to_edge(sample, oldest, arrival);
    } else if (is_duplicate(sample, timeline)) {
      ++counts.duplicate;
    } else if (!room) {
      ++counts.overflow;
    } else if (sample.time < launch_) {
      ++counts.accepted;
      last_heard_ = arrival.time;
      enters = move_to_edge(sample, launch_, arrival);
    } else {
      ++counts.accepted;
      rolled_back = rolled_back || sample.time < released;
      accept(sample, arrival, news);
      enters = true;
    }
    if (!enters) continue;
    timeline.insert(sample);
    entered.push_back(sample);
  }
  if (rolled_back) ++counts.rollbacks;
}

void Admission::accept(const Sample& sample, const Arrival& arrival, Notices& news) {
  Signal& signal = signals_[sample.signal];
  last_heard_ = arrival.time;
  signal.refusals = 0;
  if (signal.newest != kDawn && !spec_->sync.rollback_stated &&
      std::chrono::abs(sample.time - signal.newest) > spec_->sync.rollback) {
    const Time awaited = awaited_until(sample.signal);
    const bool back =
        spec_->silences[sample.signal].times_out && awaited != kDawn && arrival.time > awaited;
    if (back || sample.time < signal.newest) last_disorder_ = arrival.time;
  }
  note_arrival(sample, arrival);
  window_.add(sample, arrival.time);
  if (spec_->sync.backlog_stated || arrival.retained) return;
  signal.wrong_clock.add(sample.time, arrival.time);
  if (!signal.wrong_clock.found()) return;
  complain(sample, arrival.time, news, [&](const std::string& name) {
    return fmt::format(
        "stamps of {} stay {} behind this host's clock, so its present is only predicted. {}; if "
        "they really are that late, state a backlog under [sync]",
        name, describe(arrival.time - sample.time), kClockAdvice);
  });
}

bool Admission::expects_backlog(Time now) const { return last_disorder_ > now - kBacklogAwaited; }

Time Admission::awaited_until(std::uint32_t signal) const {
  const Signal& heard = signals_[signal];
  if (heard.arrivals.newest() == kDawn || heard.wrong_clock.found()) return kDawn;
  return heard.arrivals.newest() + spec_->silences[signal].timeout.value_or(std::max(
                                       default_timeout(heard.arrivals.seconds()), 2 * heard.delay));
}

bool Admission::is_duplicate(const Sample& sample, const Timeline& timeline) const {
  const Signal& signal = signals_[sample.signal];
  return timeline.journal().holds(sample, sample.time == signal.moved_to ? signal.moved : 0);
}

// An input that is too late may still be the best that is known of its signal.
bool Admission::move_to_edge(Sample& sample, Time edge, const Arrival& arrival) {
  Signal& signal = signals_[sample.signal];
  if (sample.kind != SampleKind::input || sample.time <= signal.newest) return false;
  note_arrival(sample, arrival);
  signal.moved = signal.moved_to == edge ? signal.moved + 1 : 1;
  signal.moved_to = sample.time = edge;
  return true;
}

void Admission::note_arrival(const Sample& sample, const Arrival& how) {
  const Time arrival = how.time;
  Signal& signal = signals_[sample.signal];
  if (sample.time > signal.newest) {
    signal.newest = sample.time;
    // Our own absence is no gap of the sender's.
    how.queued > Duration() ? signal.arrivals.skip_to(arrival) : signal.arrivals.add(arrival);
  }
  // A straggler says nothing of the next message, but the older part of a batch does.
  if (signal.arrivals.newest() != arrival) return;
  if (signal.burst_start < arrival - kBurst) {
    signal.burst_start = arrival;
    signal.delay = {};
  }
  const Duration longest = spec_->sync.backlog_stated ? spec_->sync.backlog : kLongestUsualDelay;
  signal.delay = std::max(signal.delay, std::min(arrival - sample.time, longest));
}

void Admission::refuse_stamp(const Sample& sample, const Arrival& arrival, Notices& news) {
  if (arrival.retained) return;  // Its age says nothing of any clock.
  int& refusals = signals_[sample.signal].refusals;
  refusals = std::min(refusals + 1, kRefusalsForAClock);
  const Duration ahead = sample.time - arrival.time;
  const bool plausible = ahead < Duration() && -ahead <= spec_->sync.backlog;
  if (plausible && refusals < kRefusalsForAClock) return;
  complain(sample, arrival.time, news,
           [&](const std::string& name) { return refusal_of_stamps(name, ahead, spec_->sync); });
}

// When it arrived is not known, so it is taken to have been as late as its signal last was.
void Admission::recall(const Sample& sample) {
  if (sample == spec_->blueprint->launch(sample.time)) launch_ = sample.time;
  if (sample.kind == SampleKind::setting) return;
  Signal& signal = signals_[sample.signal];
  signal.newest = std::max(signal.newest, sample.time);
  signal.arrivals.skip_to(sample.time + signal.delay);
  last_heard_ = std::max(last_heard_, sample.time);
  window_.add(sample, sample.time + signal.delay);
  stamper_.recall(sample);
}

void Admission::serialise(Archive& archive) {
  archive.serialise("stamper", stamper_);
  window_.serialise(archive);
  archive.serialise("launch", launch_);
  archive.serialise("last_complaint", last_complaint_);
  archive.serialise("last_heard", last_heard_);
  archive.group("signals", [&](Archive& all) {
    for (std::size_t i = 0; i < signals_.size(); ++i) {
      all.group(stored_name(*spec_->blueprint, i), [&signal = signals_[i]](Archive& one) {
        one.serialise("newest", signal.newest);
        one.serialise("arrivals", signal.arrivals);
        one.serialise("delay", signal.delay);
        one.serialise("burst_start", signal.burst_start);
        one.serialise("refusals", signal.refusals);
        one.serialise("moved_to", signal.moved_to);
        one.serialise("moved", signal.moved);
      });
    }
  });
}

}  // namespace twind::service
