#include "tools/offline/recorded_history.hpp"

#include <algorithm>
#include <map>
#include <set>

#include <fmt/format.h>

#include "ingest/logs/recording.hpp"
#include "service/service.hpp"
#include "sim_core/text.hpp"

namespace twind {
namespace {

/// The most samples of a recording that are kept in memory: 8 GB of them.
constexpr std::size_t kMostRecordedSamples = 250'000'000;

/// The most topics or ids that an error names.
constexpr std::size_t kMostNamed = 8;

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
  return std::make_shared<const TwinSpec>(std::move(spec));
}

class RecordedHistory final : public History, private Host {
 public:
  RecordedHistory(const TwinSpec& spec, InputFile log, std::string id)
      : spec_(spec), wanted_(std::move(id)) {
    name = log.name();
    events.emplace();
    RecordingReader reader(std::move(log));
    serve(reader);
    if (!reader.warning().empty()) warnings.push_back(reader.warning());
    if (samples_.empty()) throw InputError({name}, "no usable sample: " + why_empty());
    sort_twins();
    if (!std::ranges::is_sorted(samples_, goes_first)) {
      std::ranges::stable_sort(samples_, goes_first);
    }
    first = samples_.front().sample.time;
  }

  void play(const Visitor& visit) const override { play_sorted(samples_, visit); }

 private:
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
    std::optional<Message> message = reader.next();
    if (!message) throw InputError({name}, "the recording holds no message");
    now_ = message->arrival;
    Service service({for_a_recording(spec_)}, Topics(), *this);
    Decoder decoder(spec_.sources, spec_.id_field);
    const auto move_clock = [&](Time time) {
      now_ = std::max(now_, time);
      while (service.next_deadline() <= now_) service.run();
    };
    for (; message; message = reader.next()) {
      move_clock(message->arrival);
      if (Topics().request(message->topic)) continue;  // Nobody is there to hear a reply.
      message->arrival = now_;
      service.receive(*message);
      if (service.counts().samples == 0) diagnose(decoder, *message, reader.place());
    }
    move_clock(last);
    service.flush();
    counts = service.counts();
  }

  /// Until the first sample, keeps what would explain that there is none.
  void diagnose(Decoder& decoder, const Message& message, const Place& place) {
    note(topics_, message.topic);
    if (!first_fault_.empty()) return;
    const Decoded& decoded = decoder.decode(message);
    if (decoded.outcome == Outcome::malformed) {
      first_fault_ = fmt::format("on line {}, {}", place.line, decoded.reason);
    } else if (decoded.outcome == Outcome::fine) {
      Names fields;
      for (const Source& source : spec_.sources) fields.insert(source.field);
      first_fault_ = fmt::format("line {} has the fields {}, but {} wants {}; set `field`",
                                 place.line, decoder.last_fields(), spec_.file, listed(fields));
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
    if (!first_fault_.empty()) return first_fault_;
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
  Time now_{};
  std::map<std::string, std::uint32_t> numbers_;
  std::vector<Accepted> samples_;
  Names topics_, other_ids_;
  std::string first_fault_;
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
