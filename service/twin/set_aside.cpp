// What an edit drops is set aside, and comes back if the edit is undone (docs/reference/store.md).

#include "service/twin/set_aside.hpp"

#include <algorithm>
#include <optional>
#include <set>

#include <fmt/core.h>

#include "service/twin/twin.hpp"
#include "sim_core/base/archive.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/time_slice.hpp"

namespace twind::service {
namespace {

constexpr const char* kSetAsideField = "set_aside";

/// A parameter that was learned all along gives way only to a much surer one.
constexpr double kMuchLessVariance = 0.5;

/// The field at the end of a path of names, or null.
template <class AnyRecord>
AnyRecord* field_at(AnyRecord& root, std::initializer_list<std::string_view> path) {
  AnyRecord* record = &root;
  for (const std::string_view name : path) {
    auto* fields = std::get_if<Record::Fields>(&record->value);
    if (fields == nullptr) return nullptr;
    const auto found = std::ranges::find(*fields, name, &Record::name);
    if (found == fields->end()) return nullptr;
    record = &*found;
  }
  return record;
}

void serialise_samples(Archive& archive, std::string_view name, std::vector<Sample>& samples) {
  Record::Wholes marks;  // The time, kind and signal of each.
  Record::Numbers values;
  for (const Sample& sample : samples) {
    marks.insert(marks.end(), {sample.time.time_since_epoch().count(),
                               static_cast<std::int64_t>(sample.kind), sample.signal});
    values.push_back(sample.value);
  }
  archive.group(name, [&](Archive& own) {
    own.serialise("marks", marks);
    own.serialise("values", values);
    own.require(marks.size() == 3 * values.size(), "marks");
  });
  samples.clear();
  for (std::size_t i = 0; i < values.size(); ++i) {
    const std::int64_t kind = marks[3 * i + 1];
    archive.require(kind >= 0 && kind <= static_cast<std::int64_t>(SampleKind::setting), name);
    samples.push_back({Time(Duration(marks[3 * i])), static_cast<SampleKind>(kind),
                       static_cast<std::uint32_t>(marks[3 * i + 2]), values[i]});
  }
}

void serialise_all_but_record(Archive& archive, SetAside& aside) {
  archive.serialise("until", aside.until);
  archive.serialise("dropped", aside.dropped);
  archive.serialise("time", aside.snapshot.time);
  serialise_samples(archive, "journal", aside.snapshot.journal);
  serialise_samples(archive, "later", aside.snapshot.later);
}

Snapshot without_set_aside(Snapshot snapshot) {
  if (auto* fields = std::get_if<Record::Fields>(&snapshot.record.value)) {
    std::erase_if(*fields, [](const Record& field) { return field.name == kSetAsideField; });
  }
  return snapshot;
}

bool gave_variable(const Snapshot& snapshot, const Losses& losses, const std::string& name) {
  return !losses.variables.contains(name) &&
         field_at(snapshot.record, {"state", "variables", name}) != nullptr;
}

/// Two saved states under the same files. `into` takes, with their uncertainty, the variables that
/// `wanted` accepts; it is told whether one is a learned parameter of which `from` is much surer.
void graft_variables(Record& into, const Record& from,
                     const std::function<bool(const std::string&, bool)>& wanted) {
  Record* covariance = field_at(into, {"covariance"});
  const Record* offered = field_at(from, {"covariance"});
  if (covariance == nullptr || offered == nullptr) return;
  auto& ours = std::get<Record::Numbers>(covariance->value);
  const auto& theirs = std::get<Record::Numbers>(offered->value);
  const auto& columns = std::get<Record::Words>(field_at(from, {"columns"})->value);
  const std::size_t size = columns.size();
  std::vector<bool> taken(size + 1);
  for (const Record& variable : std::get<Record::Fields>(field_at(from, {"variables"})->value)) {
    const auto column =
        static_cast<std::size_t>(std::ranges::find(columns, variable.name) - columns.begin());
    const bool surer = std::get<std::string>(field_at(variable, {"use"})->value) == "learned" &&
                       theirs[column * (size + 1)] < kMuchLessVariance * ours[column * (size + 1)];
    if (!wanted(variable.name, surer)) continue;
    *field_at(into, {"variables", variable.name}) = variable;
    taken[column] = true;
  }
  // What is taken and what stays are independent of each other, so the whole stays positive.
  for (std::size_t i = 0; i < ours.size(); ++i) {
    const bool row = taken[i / size], column = taken[i % size];
    if (row || column) ours[i] = row && column ? theirs[i] : 0;
  }
}

Time last_sample_of(const Timeline& timeline) {
  const std::deque<Sample>& samples = timeline.journal().samples();
  return samples.empty() ? timeline.start_reached() : samples.back().time;
}

}  // namespace

void attach_set_aside(Snapshot& snapshot, const std::vector<SetAside>& all) {
  Record::Fields entries;
  for (SetAside aside : all) {
    if (aside.until <= snapshot.time) continue;
    Record& entry = entries.emplace_back(Record{std::to_string(entries.size())});
    Archive archive(entry);
    serialise_all_but_record(archive, aside);
    std::get<Record::Fields>(entry.value)
        .push_back({"twin", std::move(aside.snapshot.record.value)});
  }
  if (entries.empty()) return;
  std::get<Record::Fields>(snapshot.record.value).push_back({kSetAsideField, std::move(entries)});
}

std::vector<SetAside> set_aside_in(const Snapshot& snapshot, Time now) {
  std::vector<SetAside> all;
  for (std::size_t i = 0; i < kMostSetAside; ++i) {
    const Record* entry = field_at(snapshot.record, {kSetAsideField, std::to_string(i)});
    const Record* twin = entry == nullptr ? nullptr : field_at(*entry, {"twin"});
    if (twin == nullptr) break;
    SetAside aside{.snapshot = {.id = snapshot.id, .record = {"", twin->value}}};
    Losses none;
    Archive archive(*entry, none);
    serialise_all_but_record(archive, aside);
    if (aside.until > now) all.push_back(std::move(aside));
  }
  return all;
}

std::optional<Twin> Twin::recalled_from(const Snapshot& snapshot, Losses& losses) const {
  try {
    Twin recalled(*spec_, asset_, *counts_);
    Archive archive(snapshot.record, losses);
    recalled.take_over(snapshot, archive);
    if (recorder_) recalled.record_past();
    return recalled;
  } catch (const InputError& error) {
    losses.lines = {fmt::format("all is dropped, and the twin starts afresh: {}", error.what())};
    return std::nullopt;
  }
}

std::vector<std::string> Twin::recall(const Snapshot& snapshot, Time now, Duration keep) {
  Losses losses;
  std::optional<Twin> recalled = recalled_from(snapshot, losses);
  std::vector<std::string> lines = losses.lines;
  std::vector<SetAside> all;
  try {
    all = set_aside_in(snapshot, now);
  } catch (const InputError& error) {
    lines.push_back(fmt::format("what was set aside is dropped: {}", error.what()));
  }
  std::set<std::string> regained;
  // The newest first, since it knows best whatever it still has.
  for (auto aside = all.rbegin(); aside != all.rend(); ++aside) {
    Losses still;
    std::optional<Twin> before = recalled_from(aside->snapshot, still);
    const bool mended = std::ranges::any_of(aside->dropped, [&](const std::string& line) {
      return std::ranges::count(still.lines, line) == 0;
    });
    aside->dropped = still.lines;
    if (!before || !mended) continue;
    lines.emplace_back("an earlier edit is undone, so what it dropped is taken up again");
    if (!recalled || recalled->timeline_.start_reached() <= last_sample_of(before->timeline_)) {
      if (recalled) before->add_samples_of(*recalled);
      recalled = std::move(before);
      continue;
    }
    recalled->graft(*before, [&](const std::string& name, bool surer) {
      return gave_variable(aside->snapshot, still, name) &&
             (surer || !gave_variable(snapshot, losses, name)) && regained.insert(name).second;
    });
  }
  std::erase_if(all, [](const SetAside& aside) { return aside.dropped.empty(); });
  if (!losses.lines.empty() && keep > Duration()) {
    if (all.size() == kMostSetAside) all.pop_back();
    all.push_back({without_set_aside(snapshot), now + keep, losses.lines});
  }
  if (recalled) {
    *this = std::move(*recalled);
    recalled_until_ = last_sample_of(timeline_);
  }
  set_aside_ = std::move(all);
  return lines;
}

// The two journals leave no gap between them, so the twin is worked out as if nothing had been
// edited, from all the samples that either has.
void Twin::add_samples_of(const Twin& later) {
  const std::deque<Sample> own = timeline_.journal().samples();
  for (const Sample& sample : later.timeline_.journal().samples()) {
    const auto same_time = std::ranges::equal_range(own, sample.time, {}, &Sample::time);
    if (sample.time <= timeline_.start_reached() || std::ranges::count(same_time, sample) > 0 ||
        timeline_.journal().size() >= kMostJournalSamples) {
      continue;
    }
    timeline_.insert(sample);
    admission_.recall(sample);
  }
}

// The samples in between are gone, so this twin goes on, with variables as `earlier` last had them.
void Twin::graft(Twin& earlier, const std::function<bool(const std::string&, bool)>& wanted) {
  std::unique_ptr<State> last = earlier.timeline_.start().clone();
  try {
    Notices past;
    if (earlier.timeline_.journal().size() > 0) {
      last = earlier.timeline_.present(last_sample_of(earlier.timeline_), past);
    }
  } catch (const Interrupted&) {  // NOLINT(bugprone-empty-catch): the start of its window will do.
  }
  Record offered;
  Archive archive(offered);
  last->serialise(archive);
  Snapshot snapshot = remember(kDawn);
  graft_variables(*field_at(snapshot.record, {"state"}), offered, wanted);
  Losses none;
  if (std::optional<Twin> grafted = recalled_from(snapshot, none)) *this = std::move(*grafted);
}

}  // namespace twind::service
