#include <algorithm>
#include <memory>

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "ingest/logs/recording.hpp"
#include "ingest/payload/decoder.hpp"
#include "ingest/sparkplug/network.hpp"
#include "service/files/models/model_file.hpp"
#include "service/files/twin_file.hpp"
#include "sim_core/base/text.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/listen/listen.hpp"
#include "tools/survey/draft.hpp"
#include "tools/survey/message_survey.hpp"
#include "tools/survey/table_survey.hpp"

namespace twind::tools {
namespace {

constexpr Duration kUsualListening = std::chrono::seconds(10);

struct InitOptions {
  std::optional<std::string> log{};
  std::optional<std::string> topic{};
  std::string model{};
  ListenOptions listen{};
};

void check_init_flags(const InitOptions& options) {
  if (options.log.has_value() == options.topic.has_value()) {
    throw InputError("give either a log or a topic to listen to, such as --topic 'plant/#'");
  }
  if (options.log && options.listen.length) {
    throw InputError({"--for"}, "is for listening to a --topic; with a log, leave it out");
  }
  const std::string topic = options.topic.value_or("#");
  auto fault = ingest::TopicPattern::fault(topic);
  if (!fault && ingest::sparkplug::is_sparkplug(topic))
    fault = ingest::sparkplug::pattern_fault(topic);
  if (fault) throw InputError({"--topic"}, *fault);
}

void sample_broker(ListenOptions options, const std::string& topic, survey::MessageSample& sample) {
  const Duration length = options.length.value_or(kUsualListening);
  options.length = length;
  options.link.filters = sample.filters();
  spdlog::info("listening to {} for {}; Ctrl-C ends that sooner", in_quotes(topic),
               describe(length));
  // Only a birth names a Sparkplug node's metrics.
  ingest::sparkplug::Network network;
  const bool is_sparkplug = ingest::sparkplug::is_sparkplug(topic);
  if (is_sparkplug) network.seek(topic, std::chrono::system_clock::now());
  listen_to_broker(options, [&](std::vector<ingest::Message> messages, ingest::MqttLink& link) {
    for (ingest::Message& message : messages) {
      if (is_sparkplug) network.read(message);
      if (!sample.add(std::move(message))) return false;
    }
    for (ingest::Message& request : network.take_requests(std::chrono::system_clock::now())) {
      spdlog::info("asking for a rebirth on {}", in_quotes(request.topic));
      link.publish(std::move(request));
    }
    return true;
  });
  if (!sample.messages().empty()) return;
  throw InputError(
      {"--topic"},
      fmt::format(
          "no message came on {}; check the topic, or listen for longer, as with --for 10min",
          in_quotes(topic)));
}

survey::Survey survey_log(const std::string& path, survey::MessageSample& sample) {
  ingest::InputFile file(path);
  if (!ingest::is_recording(file)) return survey::survey_table(std::move(file));
  ingest::RecordingReader reader(std::move(file));
  while (std::optional<ingest::Message> message = reader.next()) {
    if (!sample.add(std::move(*message))) break;
  }
  if (!reader.warning().empty()) spdlog::warn("{}", reader.warning());
  return sample.survey();
}

/// Loads the file as `run` would, and gives it the messages that it was made from.
void try_draft(const std::string& text, const survey::MessageSample& sample) {
  const auto spec = service::parse_twin(text, "the new twin file", service::TwinUse::broker);
  for (const std::string& warning : spec->warnings) spdlog::warn("{}", warning);
  ingest::Decoder decoder(spec->sources, spec->id_field);
  std::size_t malformed = 0;
  std::string reason;
  for (const ingest::Message& message : sample.messages()) {
    const ingest::Decoded& decoded = decoder.decode(message);
    if (decoded.outcome == ingest::Outcome::malformed && malformed++ == 0) reason = decoded.reason;
  }
  if (malformed > 0)
    spdlog::warn("the twin finds {} of the messages malformed: {}", malformed, reason);
}

std::string why_no_signal(const survey::Survey& found, const survey::MessageSample& sample) {
  if (!found.question.empty()) return found.question;
  const bool has_metrics = std::ranges::any_of(sample.messages(), ingest::sparkplug::is_sparkplug,
                                               &ingest::Message::topic);
  return fmt::format("no field holds numbers in {}; {}", found.source,
                     has_metrics
                         ? "only a birth names Sparkplug metrics, so give a --topic that "
                           "starts with spBv1.0/, and let twind write to its NCMD"
                         : "twind reads the formats of payloads.md and logs.md in docs/reference");
}

int init_twin(const InitOptions& options) {
  check_init_flags(options);
  const bool has_model = !options.model.empty() && options.model != survey::kLevelModel;
  const auto model = has_model ? service::load_model(options.model, {}, {"--model"}) : nullptr;
  survey::MessageSample sample(options.topic.value_or("#"));
  if (options.topic) sample_broker(options.listen, *options.topic, sample);
  survey::Survey found = options.log ? survey_log(*options.log, sample) : sample.survey();
  if (found.signals.empty()) throw InputError(why_no_signal(found, sample));
  const survey::Choice choice =
      model ? survey::match_model(found, *model, options.model) : survey::choose_level(found);
  if (choice.lead() == nullptr && found.question.empty()) {
    found.question =
        "no field was matched to the model; put its variables' names for NAME in the twin file, or "
        "leave out --model";
  }
  const std::string text = survey::draft_twin(found, choice);
  ingest::OutputFile("-").write_and_flush(text);
  for (const std::string& doubt : survey::doubts_about(found, choice)) spdlog::warn("{}", doubt);
  if (!found.question.empty()) throw InputError(found.question);
  try_draft(text, sample);
  if (!model && !choice.others.empty()) {
    spdlog::info("the twin follows {}; the other fields are in its comments",
                 in_quotes(choice.matches.front().signal->name));
  }
  return 0;
}

}  // namespace

Command init_command() {
  const auto options = std::make_shared<InitOptions>();
  std::vector<Flag> flags{
      {"LOG", &options->log, "A CSV file or a recording (.jsonl); - is standard input"},
      {"--topic T", &options->topic, "Listen to this instead; it may hold +, # and {id}"},
      {"--model M", &options->model,
       "A bundled model, a model file or an FMU (default: level_and_trend)"},
      {"--for D", &options->listen.length, "How long to listen (default: 10s)"}};
  add_connection_flags(flags, options->listen);
  return {
      .name = "init",
      .summary = "Write a twin file for what a topic or a log holds",
      .example =
          "twind init --topic 'tele/+/SENSOR' > boilers.toml\n"
          "twind init run.csv --model dc_motor > motor.toml",
      .flags = std::move(flags),
      .run = [options] { return init_twin(*options); },
  };
}

}  // namespace twind::tools
