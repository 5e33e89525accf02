#include "service/ahead/input_futures.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/core.h>

#include "ingest/clocks/stamp.hpp"
#include "service/ahead/ahead.hpp"
#include "service/ahead/series_error.hpp"

namespace twind::service {
namespace {

// With no `timeout`, a topic is stale after so many of its usual gaps, or this long until it has
// any.
constexpr double kGapsUntilStale = 3;
constexpr Duration kFirstStaleness = std::chrono::days(2);

// A past that lacks no more than this share of its length is as good as whole.
constexpr double kShareThatMayLack = 0.05;

/// Works out one input's future, on the paced clock.
class FutureMaker {
 public:
  /// Nothing is said of what comes after `end`.
  FutureMaker(const Ahead& ahead, const TwinSpec& spec, const State& state, Question& question,
              Time end)
      : ahead_(ahead),
        spec_(spec),
        channel_(spec.blueprint->channels[ahead.channel]),
        question_(question),
        now_(question.start),
        end_(end),
        skew_(question.time - question.start),
        present_(state.setting(ahead.setting)),
        past_(state.past_of(ahead.channel)) {}

  /// Empty if the input is held after all.
  std::optional<InputFuture> like_its_recent_past(bool silent) {
    if (past_.empty()) return none("has had no reading");
    const Time newest = past_.back().time;
    // The time since the newest sample counts if that is the value's own, and not a gap between
    // two.
    const bool is_regular = (now_ - newest) * std::ssize(past_) < 2 * (newest - past_[0].time);
    if (silent) {
      warn(fmt::format("has been silent for {}, so its recent past is stale",
                       describe(now_ - newest)));
    } else if (!is_regular && now_ > newest) {
      past_.push_back({now_, past_.back().value});
    }
    const Time start = past_.back().time - ahead_.length;
    const auto old = static_cast<std::ptrdiff_t>(count_until(past_, start));
    past_.erase(past_.begin(), past_.begin() + std::max<std::ptrdiff_t>(old - 1, 0));
    if (past_.size() < 2) return none("has no past yet");
    past_[0].time = std::max(past_[0].time, start);
    if (lacks(start)) {
      warn(fmt::format("has only {} of the {} of its past so far",
                       describe(past_.back().time - past_[0].time), describe(ahead_.length)));
    }
    return InputFuture{ahead_.setting, std::move(past_), true};
  }

  std::optional<InputFuture> as_a_period_ago(bool silent) {
    if (past_.empty()) return none("has had no reading");
    if (silent) {
      warn(fmt::format("has been silent for {}, so that much of what repeats is stale",
                       describe(now_ - past_.back().time)));
    }
    const Time start = now_ - ahead_.length;
    if (lacks(start)) {
      warn(fmt::format("has only {} of the {} that it repeats, and is held for the rest",
                       describe(now_ - past_[0].time), describe(ahead_.length)));
    }
    Series pattern{
        {start + skew_, value_at(past_, start, channel_.interpolated).value_or(present_)}};
    Series misses;
    for (const auto& [time, value] : past_) {
      if (time <= start) continue;
      pattern.push_back({time + skew_, value});
      if (const auto before = value_at(past_, time - ahead_.length, channel_.interpolated))
        misses.push_back({time, value - *before});
    }
    return follow(Timetable::repeating(pattern, start + skew_, ahead_.length,
                                       spec_.zone.value_or(absl::UTCTimeZone())),
                  misses);
  }

  std::optional<InputFuture> as_in_its_file() { return follow(ahead_.timetable, {}); }

  std::optional<InputFuture> as_told(const Bulletin& bulletin) {
    if (bulletin.latest.empty()) return none("has had nothing from its topic");
    const Duration usual = bulletin.issues.is_known()
                               ? from_seconds(kGapsUntilStale * bulletin.issues.seconds())
                               : kFirstStaleness;
    const Duration age = question_.time - bulletin.heard;
    if (age > ahead_.timeout.value_or(usual)) {
      warn(fmt::format("has had nothing from its topic for {}, so its future is stale",
                       describe(age)));
    }
    Series misses;
    const Series& told = bulletin.day_ahead;
    for (const auto& [time, value] : past_) {
      if (told.empty() || time + skew_ > end_of(told, channel_.interpolated)) break;
      if (const auto said = value_at(told, time + skew_, channel_.interpolated))
        misses.push_back({time, value - *said});
    }
    return follow(Timetable(bulletin.latest), misses,
                  end_of(bulletin.latest, channel_.interpolated));
  }

 private:
  void warn(const std::string& complaint) const {
    question_.warnings.push_back(channel_.name + " " + complaint);
  }

  std::nullopt_t none(const std::string& why) const {
    warn(why + ", and is held");
    return std::nullopt;
  }

  bool lacks(Time start) const {
    return to_seconds(past_[0].time - start) > kShareThatMayLack * to_seconds(ahead_.length);
  }

  std::optional<InputFuture> follow(const Timetable& table, std::span<const SeriesPoint> misses,
                                    Time runs_out = kNever) const {
    const Time from = question_.time, to = end_ + skew_;
    const char* const source = Ahead::kWords.at(static_cast<std::size_t>(ahead_.kind));
    runs_out = std::min(runs_out, table.runs_out(channel_.interpolated));
    if (runs_out <= from) {
      return none(fmt::format("has a stale future: its {} ran out {} ago", source,
                              describe(from - runs_out)));
    }
    if (table.begins() >= to) {
      return none(fmt::format("has no future in its {} before {}", source,
                              ingest::format_time(table.begins())));
    }
    if (runs_out < to) {
      warn(
          fmt::format("has a future that runs out after {}, where its {} ends, and then keeps its "
                      "last value",
                      describe(runs_out - from), source));
    }
    InputFuture future{ahead_.setting,
                       {{now_, table.at(from, channel_.interpolated).value_or(present_)}}};
    for (const auto& [time, value] : table.between(from, to)) {
      if (channel_.interpolated || value != future.series.back().value)
        future.series.push_back({time - skew_, value});
    }
    future.error = ahead_.sd ? SeriesError{*ahead_.sd} : error_from_misses(misses);
    if (ahead_.over) future.error.over = ahead_.over;
    return future;
  }

  const Ahead& ahead_;
  const TwinSpec& spec_;
  const Channel& channel_;
  Question& question_;
  Time now_, end_;
  Duration skew_;
  double present_;
  Series past_;
};

/// By the `signal` of each Settable that the question sets: from when it surely does.
std::map<std::uint32_t, Time> planned_from(const Question& question) {
  std::map<std::uint32_t, Time> firsts;
  for (const PlanStep& step : question.forecast_spec.plan)
    firsts.try_emplace(step.signal, step.time);
  if (!question.advice) return firsts;
  for (const estimation::Choice& choice : question.advice->choices) {
    firsts[choice.signal] =
        question.start + (choice.switches ? choice.switches->latest : Duration());
  }
  return firsts;
}

std::map<std::string_view, std::string_view> words_of_the_plan(const Question& question,
                                                               const Blueprint& blueprint) {
  std::map<std::uint32_t, std::string_view> by_signal;
  for (const auto& [signal, time] : planned_from(question)) by_signal[signal] = "plan";
  for (const Rule& rule : question.forecast_spec.rules) by_signal[rule.signal] = "rule";
  std::map<std::string_view, std::string_view> words;
  for (const Settable& settable : blueprint.settables) {
    const auto found = by_signal.find(settable.signal);
    if (found != by_signal.end()) words[settable.name] = found->second;
  }
  return words;
}

/// Of the inputs that have no future, and that the question does not set from its start.
void warn_of_silent_inputs(Question& question, const Blueprint& blueprint, const Report& report,
                           const std::map<std::uint32_t, Time>& planned) {
  std::set<std::uint32_t> known;
  for (const InputFuture& future : question.forecast_spec.futures) known.insert(future.signal);
  for (const auto& [signal, time] : planned) {
    if (time <= question.start) known.insert(signal);
  }
  std::set<std::string_view> known_names;
  for (const Settable& settable : blueprint.settables) {
    if (known.contains(settable.signal)) known_names.insert(settable.name);
  }
  for (std::size_t i = 0; i < report.signals.size(); ++i) {
    const SignalReport& signal = report.signals[i];
    if (!signal.silent && !signal.wanders) continue;
    const Channel& channel = blueprint.channels[i];
    if (channel.kind != SampleKind::input ||
        known_names.contains(blueprint.quantities[channel.quantity].name))
      continue;
    question.warnings.push_back(fmt::format(
        "{} has been silent for {}, so {}", channel.name, describe(question.start - signal.last),
        signal.wanders ? "the bands allow for it to have moved" : "its last value may be stale"));
  }
}

}  // namespace

void look_ahead(Question& question, const TwinSpec& spec, const State& state,
                const Bulletins& bulletins) {
  const Blueprint& blueprint = *spec.blueprint;
  std::map<std::string_view, std::string_view> words = words_of_the_plan(question, blueprint);
  const std::map<std::uint32_t, Time> planned = planned_from(question);
  Report report;
  state.report(report);
  for (std::size_t i = 0; i < aheads_of(spec).size(); ++i) {
    const Ahead& ahead = aheads_of(spec)[i];
    const auto first = planned.find(ahead.setting);
    const Time end = std::min(question.start + question.forecast_spec.horizon,
                              first == planned.end() ? kNever : first->second);
    if (end <= question.start) continue;
    FutureMaker maker(ahead, spec, state, question, end);
    const bool silent = report.signals[ahead.channel].silent;
    using enum Ahead::Kind;
    std::optional<InputFuture> future = ahead.kind == recent   ? maker.like_its_recent_past(silent)
                                        : ahead.kind == repeat ? maker.as_a_period_ago(silent)
                                        : ahead.kind == file   ? maker.as_in_its_file()
                                                               : maker.as_told(bulletins.of(i));
    if (!future) continue;
    question.forecast_spec.futures.push_back(std::move(*future));
    words.try_emplace(blueprint.channels[ahead.channel].name,
                      Ahead::kWords.at(static_cast<std::size_t>(ahead.kind)));
  }
  warn_of_silent_inputs(question, blueprint, report, planned);
  const auto word_of = [&](std::string_view name, std::string_view otherwise) {
    const auto found = words.find(name);
    return found == words.end() ? otherwise : found->second;
  };
  for (const Quantity& quantity : blueprint.quantities) {
    if (quantity.role == "input")
      question.assumes.emplace_back(quantity.name, word_of(quantity.name, "hold"));
  }
  // What a model moves by itself, such as a machine's status, may also be told to it.
  for (const Channel& channel : blueprint.channels) {
    const Quantity& quantity = blueprint.quantities[channel.quantity];
    if (channel.kind == SampleKind::input && quantity.role != "input")
      question.assumes.emplace_back(quantity.name, word_of(quantity.name, "model"));
  }
}

}  // namespace twind::service
