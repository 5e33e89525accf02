#include "service/offline/recorded_history.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "ingest/logs/recording.hpp"
#include "service/fleet/service.hpp"
#include "service/offline/recorded_sets.hpp"
#include "sim_core/base/cores.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {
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
  if (spec.recurring_forecasts) {
    const auto is_alarm = [](const RecurringForecast& recurring) {
      return recurring.alarm.has_value();
    };
    const auto future = std::ranges::count_if(spec.recurring_forecasts->list, is_alarm);
    spec.alarm_names.erase(spec.alarm_names.end() - future, spec.alarm_names.end());
    spec.recurring_forecasts.reset();
  }
  spec.sync.deadline = kLongestDuration;
  spec.sync.retire.reset();
  spec.diagnoses = false;
  return std::make_shared<const TwinSpec>(std::move(spec));
}

class RecordedHistory final : public History, private Host {
 public:
  RecordedHistory(const TwinSpec& spec, ingest::InputFile log, std::string id)
      : spec_(spec),
        wanted_(std::move(id)),
        decoder_(spec.sources, spec.id_field),
        absences_(decoder_),
        latest_(decoder_.topics().size()) {
    name = log.name();
    events.emplace();
    ingest::RecordingReader reader(std::move(log));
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
  Time now() override { return now_; }
  ThreadPool& pool() override { return pool_; }
  void publish(ingest::Message /*message*/) override {}

  void admitted(const std::string& id, const Sample& sample) override {
    const auto twin = number_of(id);
    if (!twin) return;
    check_size();
    samples_.push_back({sample, *twin, sample.time + spec_.sync.buffer < now_});
    last = std::max(last, sample.time);
  }

  void announced(const std::string& id, const Notice& notice) override {
    const auto twin = number_of(id);
    if (twin && events->size() < kMostLogEvents) events->push_back({*twin, notice});
  }

  void foretold(const std::string& /*keeper*/, const BulletinIssue& issue) override {
    if (!issue.id.empty() && !wanted_.empty() && issue.id != wanted_) return;
    foretold_ += issue.points.size();
    check_size();
    issues[issue.id].push_back(issue);
  }

  void check_size() const {
    if (samples_.size() + foretold_ < kMostRecordedSamples) return;
    throw InputError(
        {name}, fmt::format("more than {} samples; split the recording", kMostRecordedSamples));
  }

  /// In order of appearance. Empty for a twin that was not asked for.
  std::optional<std::uint32_t> number_of(const std::string& id) {
    if (wanted_.empty() || id == wanted_) {
      return numbers_.try_emplace(id, static_cast<std::uint32_t>(numbers_.size())).first->second;
    }
    note(other_ids_, id);
    return std::nullopt;
  }

  void serve(ingest::RecordingReader& reader) {
    SetReader messages(reader);
    std::optional<Recorded> next = messages.next();
    if (!next) throw InputError({name}, "the recording holds no message");
    now_ = next->message.arrival;
    Service service({for_a_recording(spec_)}, messages.topics(), *this);
    service.allow_set();
    Time rested = kDawn;
    const auto move_clock = [&](Time time) {
      now_ = std::max(now_, time);
      if (now_ < rested) return;  // As the daemon does, it wakes once for many messages.
      rested = now_ + service.slack();
      while (service.next_deadline() <= now_) service.run();
    };
    for (; next; next = messages.next()) {
      ingest::Message& message = next->message;
      move_clock(message.arrival);
      if (service.find(next->set_for)) apply_set(service, *next);
      if (messages.topics().request(message.topic)) continue;  // The others change nothing.
      if (service.find(messages.foreign_set(message))) refuse_foreign_set(*next);
      message.arrival = now_;
      service.receive(message);
      note(topics_, message.topic);
      search(*next);
    }
    rested = kDawn;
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
    service.handler().ask({set.set_for, "set", set.message.payload, now_},
                          [&](const Answer& answer) {
                            if (answer.kind != Answer::Kind::fine)
                              warn(Json::parse(answer.text).value("error", ""));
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

  /// Keeps what would explain that a signal has no sample: the last message on its topic, until
  /// the service itself gives the hint.
  void search(const Recorded& next) {
    std::vector<std::uint32_t> topics = decoder_.matching(next.message.topic);
    std::erase_if(topics, [&](std::uint32_t topic) { return !absences_.awaits(topic); });
    if (topics.empty()) return;
    const ingest::Decoded& decoded = decoder_.decode(next.message);
    absences_.note(decoder_, decoded);
    for (const ingest::Reading& reading : decoded.readings) {
      if (spec_.fleet && samples_.empty()) note(first_ids_, std::string(reading.id));
    }
    const auto kept = std::make_shared<const Recorded>(next);
    for (const std::uint32_t topic : topics) latest_[topic] = kept;
  }

  /// What the last message on the signal's topic holds instead of it.
  std::string explain_miss(std::uint32_t signal, const Recorded& latest) {
    const ingest::Decoded& decoded = decoder_.decode(latest.message);
    if (decoded.outcome == ingest::Outcome::malformed) {
      return fmt::format("on line {}, {}", latest.line, decoded.reason);
    }
    return fmt::format("no {}field {} for the signal {}; line {} has {}",
                       spec_.sources[signal].where.empty() ? "" : "matching ",
                       in_quotes(spec_.sources[signal].field),
                       in_quotes(spec_.blueprint->channels[signal].name), latest.line,
                       decoder_.last_fields(signal));
  }

  void warn_of_absences() {
    std::size_t absent = 0;
    for (std::uint32_t signal = 0; signal < spec_.sources.size(); ++signal) {
      const Channel& channel = spec_.blueprint->channels[signal];
      const std::uint32_t topic = decoder_.topic_of(signal);
      if (absences_.seen(signal) || !absences_.awaits(topic) || channel.optional) continue;
      if (++absent > kMostAbsencesExplained) continue;
      warnings.push_back(Place{name}.say(
          latest_[topic] ? explain_miss(signal, *latest_[topic])
                         : fmt::format("no message on {} for the signal {}; it has the topics {}",
                                       in_quotes(spec_.sources[signal].topic),
                                       in_quotes(channel.name), listed(topics_))));
    }
    if (absent <= kMostAbsencesExplained) return;
    warnings.push_back(Place{name}.say(
        fmt::format("{} more signals have no reading", absent - kMostAbsencesExplained)));
  }

  std::string why_empty() {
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
    std::size_t explained = 0;
    for (std::uint32_t signal = 0; signal < spec_.sources.size(); ++signal) {
      const auto& latest = latest_[decoder_.topic_of(signal)];
      if (!latest || absences_.seen(signal)) continue;
      misses.insert(explain_miss(signal, *latest));
      if (misses.size() == kMostMisses || ++explained == kMostAbsencesExplained) break;
    }
    if (!misses.empty()) return fmt::format("{}", fmt::join(misses, "; "));
    Names wanted;
    for (const ingest::Source& source : spec_.sources) wanted.insert(source.topic);
    return fmt::format("it has the topics {}, but {} wants {}; set `topic`", listed(topics_),
                       spec_.file, listed(wanted));
  }

  void sort_twins() {
    std::vector<std::uint32_t> rank(numbers_.size());
    std::map<std::string_view, const Asset*> assets;
    for (const Asset& asset : spec_.assets) assets.emplace(asset.id, &asset);
    for (const auto& [id, number] : numbers_) {
      rank[number] = static_cast<std::uint32_t>(twins.size());
      twins.push_back(assets.empty() ? Asset{id} : *assets.at(id));
    }
    for (Accepted& accepted : samples_) accepted.twin = rank[accepted.twin];
    for (TwinEvent& event : *events) event.twin = rank[event.twin];
  }

  const TwinSpec& spec_;
  ThreadPool pool_{usable_cores()};
  std::string wanted_;
  ingest::Decoder decoder_;
  Absences absences_;
  std::vector<std::shared_ptr<const Recorded>> latest_;  ///< For each topic; null before any.
  Time now_{};
  std::size_t unapplied_sets_ = 0, foretold_ = 0;
  std::map<std::string, std::uint32_t> numbers_;
  std::vector<Accepted> samples_;
  Names topics_, first_ids_, other_ids_;
};

}  // namespace

std::unique_ptr<History> read_recorded_history(const TwinSpec& spec, ingest::InputFile log,
                                               const std::string& id) {
  if (std::ranges::any_of(spec.sources, [](const ingest::Source& s) { return s.topic.empty(); })) {
    throw InputError({spec.file},
                     "a recording needs a `topic` for every input and sensor; add one");
  }
  return std::make_unique<RecordedHistory>(spec, std::move(log), id);
}

}  // namespace twind::service
