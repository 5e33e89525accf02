// How a twin is remembered and recalled.

#include "service/twin/snapshot.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include <fmt/core.h>

#include "service/twin/twin.hpp"
#include "sim_core/base/archive.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
namespace {

// Raised only by a change that an older release would misread. New names need none.
constexpr std::int64_t kSnapshotFormat = 1;

// A full journal, and what a store has logged since.
constexpr std::size_t kMostRecalledSamples = 2 * kMostJournalSamples;

// No variable can have these names.
constexpr std::string_view kResetName = "(reset)", kLaunchName = "(launch)";

/// What the samples of one twin stand for, in terms that outlast an edit of its files.
class Legend {
 public:
  explicit Legend(const Blueprint& blueprint) : blueprint_(&blueprint) {
    for (const Settable& settable : blueprint.settables) {
      if (!settable.words.empty()) words_[settable.name] = settable.words;
    }
    for (std::uint32_t i = 0; i < blueprint.channels.size(); ++i) {
      signals_.push_back(stored_name(blueprint, i));
      signal_named_[signals_[i]] = i;
      const auto status = words_.find(blueprint.quantities[blueprint.channels[i].quantity].name);
      if (status != words_.end()) words_[signals_[i]] = status->second;
    }
    add({std::string(kResetName), blueprint.reset({}).signal});
    if (const auto launch = blueprint.launch({})) add({std::string(kLaunchName), launch->signal});
    for (const Settable& settable : blueprint.settables) add(settable);
  }

  void serialise(Archive& archive) {
    archive.serialise("signals", signals_);
    archive.serialise("settings", settings_);
    archive.serialise("setting_numbers", numbers_);
    archive.require(numbers_.size() == settings_.size(), "settings");
    archive.group("words", [&](Archive& all) {
      for (const std::string& name : all.unread()) words_[name];
      for (auto& [name, words] : words_) all.serialise(name, words);
    });
  }

  /// Empty for a sample that the legend does not cover.
  std::string_view name_of(const Sample& sample) const {
    if (sample.kind != SampleKind::setting) {
      return sample.signal < signals_.size() ? signals_[sample.signal] : std::string_view();
    }
    const auto at =
        static_cast<std::size_t>(std::ranges::find(numbers_, sample.signal) - numbers_.begin());
    return at < settings_.size() ? settings_[at] : std::string_view();
  }

  /// The sample of this legend's blueprint that means what `sample` did under `then`, if any does.
  std::optional<Sample> translate(Sample sample, const Legend& then) const {
    const std::string_view name = then.name_of(sample);
    std::variant<double, std::string> value = sample.value;
    if (const auto said = then.words_.find(name); said != then.words_.end()) {
      const auto known = words_.find(name);
      if (known == words_.end() || sample.value < 0 ||
          sample.value >= static_cast<double>(said->second.size()))
        return {};
      const auto word =
          std::ranges::find(known->second, said->second[static_cast<std::size_t>(sample.value)]);
      if (word == known->second.end()) return {};
      sample.value = static_cast<double>(word - known->second.begin());
      value = *word;
    }
    if (sample.kind == SampleKind::setting) return setting(std::string(name), value, sample.time);
    const auto signal = signal_named_.find(name);
    if (signal == signal_named_.end()) return {};
    sample.signal = signal->second;
    sample.kind = blueprint_->channels[sample.signal].kind;
    return sample;
  }

 private:
  void add(const Settable& settable) {
    settings_.push_back(settable.name);
    numbers_.push_back(settable.signal);
  }

  std::optional<Sample> setting(const std::string& name,
                                const std::variant<double, std::string>& value, Time time) const {
    if (name == kResetName) return blueprint_->reset(time);
    if (name == kLaunchName) return blueprint_->launch(time);
    try {
      return blueprint_->setting(name, value, time);
    } catch (const InputError&) {
      return {};
    }
  }

  const Blueprint* blueprint_;
  Record::Words signals_, settings_;
  Record::Wholes numbers_;  ///< The `signal` of each of settings_.
  std::map<std::string, std::uint32_t, std::less<>> signal_named_;  ///< In the blueprint.
  std::map<std::string, Record::Words, std::less<>>
      words_;  ///< Of the signals and settings that are statuses.
};

}  // namespace

std::string Snapshot::file() const {
  const auto* fields = std::get_if<Record::Fields>(&record.value);
  if (fields == nullptr) return {};
  const auto field = std::ranges::find(*fields, "file", &Record::name);
  const auto* text = field == fields->end() ? nullptr : std::get_if<std::string>(&field->value);
  return text == nullptr ? "" : *text;
}

// One function both writes and reads, and so is not const: the parts are saved through copies.
Snapshot Twin::remember(Time now) const {
  const std::deque<Sample>& journal = timeline_.journal().samples();
  Snapshot snapshot{id(), now, {}, {journal.begin(), journal.end()}};
  Archive archive(snapshot.record);
  const auto save = [&](std::string_view name, auto copy) { archive.serialise(name, copy); };
  save("format", kSnapshotFormat);
  save("file", spec_->file);
  save("kind", spec_->blueprint->kind_name);
  save("reached", timeline_.start_reached());
  archive.serialise("state", *timeline_.start().clone());
  save("legend", Legend(*spec_->blueprint));
  save("admission", admission_);
  save("outages", outages_);
  save("announcer", announcer_);
  if (diagnoser_.latest() != nullptr) save("diagnoser", diagnoser_);
  save("foresight", scheduler_);
  save("news", news_);
  if (spec_->aheads) {
    save("bulletins", bulletins_);
    save("stand_ins", stand_ins_);
  }
  attach_set_aside(snapshot, set_aside_);
  return snapshot;
}

void Twin::take_over(const Snapshot& snapshot, Archive& archive) {
  const Blueprint& blueprint = *spec_->blueprint;
  std::int64_t format = 0;
  archive.serialise("format", format);
  if (format > kSnapshotFormat) throw InputError("it was saved by a newer release");
  archive.require(format > 0, "format");
  if (!archive.same("kind", blueprint.kind_name)) throw InputError("its model is of another kind");

  Time reached = kDawn, time = kDawn;
  std::unique_ptr<State> start = timeline_.start().clone();
  archive.serialise("reached", reached);
  archive.group("state", [&](Archive& state) {
    start->serialise(state);
    state.serialise("time", time);
  });
  archive.require(time <= reached, "reached");
  timeline_ = Timeline(std::move(start), reached);

  const Legend now(blueprint);
  Legend then = now;
  archive.serialise("legend", then);
  archive.serialise("admission", admission_);
  archive.serialise("outages", outages_);
  archive.serialise("announcer", announcer_);
  archive.serialise("diagnoser", diagnoser_);
  archive.serialise("foresight", scheduler_);
  archive.serialise("news", news_);
  archive.serialise("bulletins", bulletins_);
  archive.serialise("stand_ins", stand_ins_);

  std::map<std::string_view, std::size_t> dropped;
  for (const std::vector<Sample>* samples : {&snapshot.journal, &snapshot.later}) {
    for (const Sample& saved : *samples) {
      const std::string_view name = then.name_of(saved);
      const bool sound = saved.time > reached && is_real(saved.time) &&
                         std::isfinite(saved.value) &&
                         timeline_.journal().size() < kMostRecalledSamples;
      const bool edited = saved.kind == SampleKind::setting &&
                          archive.losses().variables.contains(std::string(name));
      const auto sample = sound && !edited ? now.translate(saved, then) : std::nullopt;
      if (!sample) {
        ++dropped[name.empty() ? "an unknown signal" : name];
        continue;
      }
      timeline_.insert(*sample);
      if (samples == &snapshot.later) admission_.recall(*sample);
    }
  }
  for (const auto& [name, count] : dropped) {
    archive.losses().lines.push_back(
        fmt::format("recent values of {} are dropped ({} in all): they no longer apply",
                    in_quotes(name), count));
  }
}

}  // namespace twind::service
