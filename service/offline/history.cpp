#include "service/offline/history.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "ingest/logs/recording.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "service/offline/csv_history.hpp"
#include "service/offline/recorded_history.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

void check_id(const TwinSpec& spec, const std::string& id) {
  if (!ingest::valid_id(id))
    throw InputError(fmt::format("bad id {}: {}", in_quotes(id), ingest::kIdHelp));
  if (find_asset(spec, id)) return;
  std::vector<std::string> known;
  known.reserve(spec.assets.size());
  for (const Asset& asset : spec.assets) known.push_back(asset.id);
  throw InputError({spec.file}, fmt::format("no asset {}; {}", in_quotes(id), suggest(id, known)));
}

}  // namespace

void History::play_sorted(std::span<const Accepted> samples, const Visitor& visit) {
  while (!samples.empty()) {
    const Accepted& head = samples.front();
    const auto end = std::ranges::find_if(samples, [&](const Accepted& next) {
      return next.twin != head.twin || next.sample.time != head.sample.time;
    });
    visit({samples.begin(), end});
    samples = {end, samples.end()};
  }
}

LogSegment History::segment(std::size_t most) const {
  if (twins.size() > 1) {
    throw InputError({name}, fmt::format("it has {} assets; pick one with --id, such as {}",
                                         twins.size(), in_quotes(twins.front().id)));
  }
  LogSegment all{twins.front()};
  play([&](std::span<const Accepted> samples) {
    if (all.samples.size() > most) return;
    for (const Accepted& next : samples) all.samples.push_back(next.sample);
  });
  return all;
}

std::vector<LogSegment> History::segments() const {
  std::vector<LogSegment> all;
  all.reserve(twins.size());
  for (const Asset& asset : twins) all.push_back({asset});
  play([&](std::span<const Accepted> samples) {
    for (const Accepted& next : samples) all[next.twin].samples.push_back(next.sample);
  });
  return all;
}

BulletinReplay::BulletinReplay(const TwinSpec& spec, const History& history, std::string_view id)
    : bulletins_(spec) {
  for (const std::string_view whose : {std::string_view(), id}) {
    const auto found = history.issues.find(whose);
    if (found != history.issues.end()) to_come_.emplace_back(found->second);
  }
}

const Bulletins& BulletinReplay::at(Time time) {
  for (std::span<const BulletinIssue>& issues : to_come_) {
    for (; !issues.empty() && issues[0].arrival <= time; issues = issues.subspan(1))
      bulletins_.take(issues[0]);
  }
  return bulletins_;
}

std::unique_ptr<History> read_history(const TwinSpec& spec, ingest::InputFile log,
                                      const std::string& id, Signals signals) {
  if (!id.empty()) check_id(spec, id);
  if (ingest::is_recording(log)) return read_recorded_history(spec, std::move(log), id);
  return read_csv_history(spec, std::move(log), id, signals);
}

std::optional<Asset> find_asset(const TwinSpec& spec, std::string_view id) {
  if (spec.assets.empty()) return Asset{std::string(id)};
  const auto found = std::ranges::find(spec.assets, id, &Asset::id);
  return found == spec.assets.end() ? std::nullopt : std::optional(*found);
}

}  // namespace twind::service
