#include "service/web/trust.hpp"

#include <algorithm>
#include <cmath>
#include <deque>

#include <nlohmann/json.hpp>

#include "estimation/filter/filter_design.hpp"
#include "ingest/clocks/stamp.hpp"
#include "sim_core/base/time_slice.hpp"
#include "sim_core/kernel/branch.hpp"

namespace twind::service {
namespace {

constexpr Duration kLongestReplay = std::chrono::milliseconds(100);

/// A journal with this many times the samples that are wanted needs no past beside it.
constexpr std::size_t kAmpleJournal = 4;

struct Residual {
  Time time{};
  Verdict verdict;
};

std::size_t samples_wanted(const TwinSpec& spec) {
  return Trust::kMostResiduals * spec.blueprint->channels.size();
}

bool has_fused_sensor(const TwinSpec& spec) {
  return std::ranges::any_of(spec.blueprint->channels, &Channel::filtered);
}

/// About the most that a past takes: its samples, and two states with their covariances.
std::size_t bytes_of_past(const TwinSpec& spec) {
  const std::size_t columns = spec.blueprint->quantities.size() + spec.blueprint->channels.size();
  return (kAmpleJournal + 2) * samples_wanted(spec) * sizeof(Sample) +
         2 * columns * columns * sizeof(double);
}

/// Takes `state` through the samples up to `until`, and gives each channel's latest residuals.
std::vector<std::deque<Residual>> residuals_of(const TwinSpec& spec, State& state,
                                               const std::vector<Sample>& samples, Time until) {
  std::vector<std::deque<Residual>> all(spec.blueprint->channels.size());
  for (const Sample& sample : samples) {
    if (sample.time > until) break;
    TimeSlice::interruption_point(kOperationsOfASmallStep);
    Notices unused;
    const Verdict verdict = feed(state, sample, unused);
    if (sample.kind != SampleKind::sensor) continue;
    if (std::isnan(verdict.normalised_innovation) && !verdict.refused) continue;
    std::deque<Residual>& own = all[sample.signal];
    if (own.size() == Trust::kMostResiduals) own.pop_front();
    own.push_back({sample.time, verdict});
  }
  return all;
}

/// As a forecast's reply has it, from the shortest forecast that there is.
Json track_record_of(const State& state) try {
  if (state.lifetime().now == kDawn) return nullptr;
  const Duration horizon = std::chrono::microseconds(1);
  const std::atomic<bool> cancelled = false;
  const std::optional<TrackSummary> track =
      state.branch({.horizon = horizon, .after = {Duration(), horizon}, .members = 1, .cells = 1})
          ->run(cancelled)
          .track_record;
  if (!track) return nullptr;
  return {{"forecasts", track->forecasts}, {"coverage", track->coverage}};
} catch (const InputError&) {
  return nullptr;
}

Json sensor_payload(const estimation::SignalSettings& signal, const std::deque<Residual>& residuals,
                    Duration skew) {
  Json sensor{{"noise", signal.noise > 0 ? "stated" : "learned"}};
  for (const char* key : {"time", "residual", "z", "refused"}) sensor[key] = Json::array();
  for (const auto& [time, verdict] : residuals) {
    sensor["time"].push_back(ingest::format_time(time + skew));
    sensor["residual"].push_back(verdict.residual / signal.unit);
    sensor["z"].push_back(verdict.normalised_innovation);
    sensor["refused"].push_back(verdict.refused);
  }
  return sensor;
}

}  // namespace

void Trust::admitted(const Twin& twin, const Sample& sample) {
  const TwinSpec& spec = twin.spec();
  const Timeline& timeline = twin.timeline();
  if (timeline.journal().size() > kAmpleJournal * samples_wanted(spec)) return forget(twin.id());
  const auto mark = [&] { return Mark{timeline.start().clone(), timeline.start_reached()}; };
  const auto found = pasts_.find(twin.id());
  if (found == pasts_.end() || found->second.spec.get() != &spec) {
    forget(twin.id());
    if (bytes_ + bytes_of_past(spec) > kBudget || !has_fused_sensor(spec)) return;
    bytes_ += bytes_of_past(spec);
    const std::deque<Sample>& journal = timeline.journal().samples();
    const Mark first = mark();
    pasts_[twin.id()] = {spec.shared_from_this(), first, first, {journal.begin(), journal.end()}};
    return;
  }
  Past& past = found->second;
  past.samples.push_back(sample);
  if (++past.since_newer < samples_wanted(spec)) return;
  past.older = std::exchange(past.newer, mark());
  past.since_newer = 0;
  std::erase_if(past.samples, [&](const Sample& old) { return old.time <= past.older.reached; });
}

void Trust::forget(const std::string& id) {
  if (const auto past = pasts_.extract(id)) bytes_ -= bytes_of_past(*past.mapped().spec);
}

// `samples` become those that follow it.
std::unique_ptr<State> Trust::start_of_replay(const Twin& twin,
                                              std::vector<Sample>& samples) const {
  const Timeline& timeline = twin.timeline();
  const std::deque<Sample>& journal = timeline.journal().samples();
  const auto add_journal_after = [&](Time time) {
    samples.insert(samples.end(), std::ranges::upper_bound(journal, time, {}, &Sample::time),
                   journal.end());
  };
  const auto found = pasts_.find(twin.id());
  if (found != pasts_.end() && found->second.spec.get() == &twin.spec()) {
    const Past& past = found->second;
    std::ranges::copy_if(past.samples, std::back_inserter(samples), [&](const Sample& sample) {
      return sample.time > past.older.reached && sample.time <= timeline.start_reached();
    });
    std::ranges::stable_sort(samples, comes_before);
    samples.erase(std::unique(samples.begin(), samples.end()), samples.end());
    add_journal_after(timeline.start_reached());
    return past.older.state->clone();
  }
  const Time from = timeline.journal().time_of_newest(kAmpleJournal * samples_wanted(twin.spec()));
  add_journal_after(std::max(from, timeline.start_reached()));
  if (from <= timeline.start_reached()) return timeline.start().clone();
  std::unique_ptr<State> start;
  timeline.trace({from}).run([&](Time, const State& state) {
    start = state.clone();
    return false;
  });
  return start;
}

Json Trust::payload(const Fleet::Member& member, Host& host) const {
  const Twin& twin = *member.twin;
  const std::vector<Channel>& channels = twin.spec().blueprint->channels;
  Json reply{{"id", twin.id()}, {"complete", true}, {"track_record", nullptr}};
  reply["sensors"] = Json::object();
  if (!has_fused_sensor(twin.spec())) return reply;
  std::vector<std::deque<Residual>> residuals(channels.size());
  reply["complete"] = false;
  try {
    const TimeSlice slice(
        host.work_clock(),
        {.length = kLongestReplay, .limit = kLongestReplay, .largest = kLargestOnTheLoop});
    std::vector<Sample> samples;
    if (const auto state = member.jobs_to_return > 0 ? nullptr : start_of_replay(twin, samples)) {
      residuals = residuals_of(twin.spec(), *state, samples, host.now());
      reply["track_record"] = track_record_of(*state);
      reply["complete"] = true;
    }
  } catch (const Interrupted&) {
    reply["complete"] = false;
  }
  const auto& signals = filter_of(twin.spec()).settings.signals;
  for (std::size_t i = 0; i < channels.size(); ++i) {
    if (!channels[i].filtered) continue;
    add_member(reply["sensors"], channels[i].name,
               sensor_payload(signals[i], residuals[i], host.skew()));
  }
  return reply;
}

}  // namespace twind::service
