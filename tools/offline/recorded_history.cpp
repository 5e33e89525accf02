#include "tools/offline/recorded_history.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "ingest/logs/recording.hpp"
#include "service/service.hpp"
#include "sim_core/text.hpp"
#include "tools/offline/recorded_sets.hpp"

namespace twind {
namespace {

/// The most samples of a recording that are kept in memory: 8 GB of them.
constexpr std::size_t kMostRecordedSamples = 250'000'000;

/// The most topics or ids that an error names.
constexpr std::size_t kMostNamed = 8;

/// The most signals whose absence an error explains.
constexpr std::size_t kMostMisses = 2;

using Names = std::set<std::string, std::less<>>;

void note(Names& names, const std::string& name) {
  if (names.size() <= kMostNamed) names.insert(name);
}

std::string listed(const Names& names) {
  std::vector<std::string> shown;
  for (const std::string& name : names) {
    shown.push_back(shown.size() < kMostNamed ? in_quotes(name) : "and more");
    if (shown.size() > kMostNamed) break;
  }
  return fmt::format("{}", fmt::join(shown, ", "));
}

/// The clock leaps from one message to the next, and that is no missed deadline. Forecasts are left
/// to the pass, which bounds their cost.
std::shared_ptr<const TwinSpec> for_a_recording(TwinSpec spec) {
  if (spec.routines) {
    const auto is_alarm = [](const Routine& routine) { return routine.alarm.has_value(); };
    const auto future = std::ranges::count_if(spec.routines->list, is_alarm);
    spec.alarm_names.erase(spec.alarm_names.end() - future, spec.alarm_names.end());
    spec.routines.reset();
  }
  spec.sync.deadline = kLongestDuration;
  spec.sync.retire.reset();
  return std::make_shared<const TwinSpec>(std::move(spec));
}

class RecordedHistory final : public History, private Host {
 public:
  RecordedHistory(const TwinSpec& spec, InputFile log, std::string id)
      : spec_(spec), wanted_(std::move(id)), searches_(spec.sources.size()) {
    name = log.name();
    events.emplace();
    RecordingReader reader(std::move(log));
    serve(reader);
    if (!reader.warning().empty()) warnings.push_back(reader.warning());
    if (samples_.empty()) throw InputError({name}, "no usable sample: " + why_empty());
    warn_of_absences();
    sort_twins();
    if (!std::ranges::is_sorted(samples_, goes_first)) {
      std::ranges::stable_sort(samples_, goes_first);
    }
    first = samples_.front().sample.time;
  }

  void play(const Visitor& visit) const override { play_sorted(samples_, visit); }

 private:
  /// The first messages on a signal's topic. After those, the service itself gives the hint.
  struct Search {
    std::int64_t messages = 0;
    bool found = false;
    std::string miss{};  ///< What the last of them holds instead.
  };

  Time now() override { return now_; }
  void publish(Message /*message*/) override {}

  void admitted(const std::string& id, const Sample& sample) override {
    const auto twin = number_of(id);
    if (!twin) return;
    if (samples_.size() == kMostRecordedSamples) {
      throw InputError(
          {name}, fmt::format("more than {} samples; split the recording", kMostRecordedSamples));
    }
    samples_.push_back({sample, *twin, sample.time + spec_.sync.buffer < now_});
    last = std::max(last, sample.time);
  }

  void announced(const std::string& id, const Notice& notice) override {
    const auto twin = number_of(id);
    if (twin && events->size() < kMostLogEvents) events->push_back({*twin, notice});
  }

  /// In order of appearance. Empty for a twin that was not asked for.
  std::optional<std::uint32_t> number_of(const std::string& id) {
    if (wanted_.empty() || id == wanted_) {
      return numbers_.try_emplace(id, static_cast<std::uint32_t>(numbers_.size())).first->second;
    }
    note(other_ids_, id);
    return std::nullopt;
  }

  void serve(RecordingReader& reader) {
    SetReader messages(reader);
    std::optional<Recorded> next = messages.next();
    if (!next) throw InputError({name}, "the recording holds no message");
    now_ = next->message.arrival;
    Service service({for_a_recording(spec_)}, messages.topics(), *this);
    service.allow_set();
    Decoder decoder(spec_.sources, spec_.id_field);
    const auto move_clock = [&](Time time) {
      now_ = std::max(now_, time);
      while (service.next_deadline() <= now_) service.run();
    };
    for (; next; next = messages.next()) {
      Message& message = next->message;
      move_clock(message.arrival);
      if (service.find(next->set_for)) apply_set(service, *next);
      if (messages.topics().request(message.topic)) continue;  // The others change nothing.
      if (service.find(messages.foreign_set(message))) refuse_foreign_set(*next);
      message.arrival = now_;
      service.receive(message);
      note(topics_, message.topic);
      for (std::uint32_t signal = 0; signal < searches_.size(); ++signal) {
        search(decoder, signal, message, next->line);
      }
    }
    move_clock(last);
    service.flush();
    counts = service.counts();
  }

  void apply_set(Service& service, const Recorded& set) {
    const auto warn = [&](std::string_view why) {
      if (++unapplied_sets_ > kMostNamed) return;
      warnings.push_back(
          Place{name, set.line}.say(fmt::format("this set request changes nothing: {}", why)));
    };
    if (set.refused) return warn("the recording shows that the daemon refused it");
    service.desk().ask({set.set_for, "set", set.message.payload, now_}, [&](const Answer& answer) {
      if (answer.kind != Answer::Kind::fine) warn(Json::parse(answer.text).value("error", ""));
    });
  }

  [[noreturn]] void refuse_foreign_set(const Recorded& set) const {
    const std::string& topic = set.message.topic;
    const std::string prefix = topic.substr(0, topic.rfind('/', topic.rfind('/') - 1));
    throw InputError({name, set.line},
                     fmt::format("{} is a set request only to a daemon with that prefix; set "
                                 "TWIND_PREFIX={} to apply it, or TWIND_PREFIX=twind to pass it by",
                                 in_quotes(topic), prefix));
  }

  /// Keeps what would explain that the signal has no sample.
  void search(Decoder& decoder, std::uint32_t signal, const Message& message, long line) {
    Search& so_far = searches_[signal];
    if (so_far.found || so_far.messages == kMessagesBeforeAHint) return;
    if (!decoder.listens(signal, message.topic)) return;
    ++so_far.messages;
    const Decoded& decoded = decoder.decode(message);
    for (const Reading& reading : decoded.readings) {
      searches_[reading.signal].found = true;
      if (spec_.fleet && samples_.empty()) note(first_ids_, std::string(reading.id));
    }
    if (so_far.found) return;
    so_far.miss = decoded.outcome == Outcome::malformed
                      ? fmt::format("on line {}, {}", line, decoded.reason)
                      : fmt::format("no {}field {} for the signal {}; line {} has {}",
                                    spec_.sources[signal].where.empty() ? "" : "matching ",
                                    in_quotes(spec_.sources[signal].field),
                                    in_quotes(spec_.blueprint->channels[signal].name), line,
                                    decoder.last_fields(signal));
  }

  void warn_of_absences() {
    for (std::size_t signal = 0; signal < searches_.size(); ++signal) {
      const Search& ended = searches_[signal];
      const Channel& channel = spec_.blueprint->channels[signal];
      if (ended.found || ended.messages == kMessagesBeforeAHint || channel.optional) continue;
      warnings.push_back(Place{name}.say(
          ended.messages > 0
              ? ended.miss
              : fmt::format("no message on {} for the signal {}; it has the topics {}",
                            in_quotes(spec_.sources[signal].topic), in_quotes(channel.name),
                            listed(topics_))));
    }
  }

  std::string why_empty() const {
    if (!other_ids_.empty()) {
      return fmt::format("it has the ids {}, but not {}", listed(other_ids_), in_quotes(wanted_));
    }
    if (counts.samples > 0) {
      return fmt::format(
          "of {} readings, {} are too late, {} in the future, {} missing and {} retained; if the "
          "device's clock is wrong, set time = {{ clock = \"device\" }}",
          counts.samples, counts.too_late, counts.future, counts.missing, counts.retained);
    }
    if (!first_ids_.empty()) {
      return fmt::format("it has the ids {}, which {} does not list; add them to its `assets`",
                         listed(first_ids_), spec_.file);
    }
    Names misses;
    for (const Search& ended : searches_) {
      if (!ended.miss.empty() && misses.size() < kMostMisses) misses.insert(ended.miss);
    }
    if (!misses.empty()) return fmt::format("{}", fmt::join(misses, "; "));
    Names wanted;
    for (const Source& source : spec_.sources) wanted.insert(source.topic);
    return fmt::format("it has the topics {}, but {} wants {}; set `topic`", listed(topics_),
                       spec_.file, listed(wanted));
  }

  void sort_twins() {
    std::vector<std::uint32_t> rank(numbers_.size());
    for (const auto& [id, number] : numbers_) {
      rank[number] = static_cast<std::uint32_t>(twins.size());
      twins.push_back(*find_asset(spec_, id));
    }
    for (Accepted& accepted : samples_) accepted.twin = rank[accepted.twin];
    for (TwinEvent& event : *events) event.twin = rank[event.twin];
  }

  const TwinSpec& spec_;
  std::string wanted_;
  std::vector<Search> searches_;  ///< One for each signal.
  Time now_{};
  std::size_t unapplied_sets_ = 0;
  std::map<std::string, std::uint32_t> numbers_;
  std::vector<Accepted> samples_;
  Names topics_, first_ids_, other_ids_;
};

}  // namespace

std::unique_ptr<History> read_recorded_history(const TwinSpec& spec, InputFile log,
                                               const std::string& id) {
  if (std::ranges::any_of(spec.sources, [](const Source& s) { return s.topic.empty(); })) {
    throw InputError({spec.file},
                     "a recording needs a `topic` for every input and sensor; add one");
  }
  return std::make_unique<RecordedHistory>(spec, std::move(log), id);
}

}  // namespace twind
