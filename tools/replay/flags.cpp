#include "tools/replay/flags.hpp"

#include <cmath>
#include <filesystem>

#include <fmt/core.h>

#include "ingest/payload/value.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::tools {
namespace {

[[noreturn]] void refuse(const char* flag, std::string_view value, std::string_view remedy) {
  throw InputError({flag}, fmt::format("{} cannot be used; {}", in_quotes(value), remedy));
}

std::pair<std::string_view, std::string_view> halves(const char* flag, std::string_view text,
                                                     char mark, std::string_view remedy) {
  const std::size_t at = text.rfind(mark);
  if (at == 0 || at == std::string_view::npos || at + 1 == text.size()) refuse(flag, text, remedy);
  return {text.substr(0, at), text.substr(at + 1)};
}

Duration duration(const char* flag, std::string_view text) {
  if (const auto value = parse_duration(text)) return *value;
  refuse(flag, text, kDurationHelp);
}

double chance(const char* flag, double value) {
  if (value >= 0 && value <= 1) return value;
  refuse(flag, fmt::format("{}", value), "give a share from 0 to 1, such as 0.05");
}

double amount(const char* flag, std::string_view text) {
  const ingest::Value value = ingest::parse_value(text);
  if (value.kind == ingest::Value::Kind::number && value.number >= 0) return value.number;
  refuse(flag, text, "give a number that is not negative");
}

void check_general(const ReplayOptions& options) {
  if (!std::isfinite(options.speed) || options.speed <= 0) {
    refuse("--speed", fmt::format("{}", options.speed), "give a factor above 0, such as 10");
  }
  if (options.assets < 1 || options.assets > kMostReplayAssets) {
    refuse("--assets", std::to_string(options.assets),
           fmt::format("give a number from 1 to {}", kMostReplayAssets));
  }
  if (options.backlog && options.outages.empty()) {
    throw InputError({"--backlog"}, "there is no outage to catch up on; add --outage START:LENGTH");
  }
  if (std::error_code absent; std::filesystem::equivalent(options.log, options.out, absent)) {
    refuse("--out", options.out, "it is the log itself, so name another file");
  }
}

}  // namespace

Faults read_faults(const ReplayOptions& options) {
  check_general(options);
  Faults faults{.drop = chance("--drop", options.drop),
                .duplicate = chance("--duplicate", options.duplicate),
                .backlog = options.backlog,
                .seed = options.seed};
  for (const std::string& text : options.noise) {
    const auto [field, sd] = halves("--noise", text, '=', "write COLUMN=SD, such as speed=2");
    faults.noise.push_back({std::string(field), amount("--noise", sd)});
  }
  for (const std::string& text : options.outages) {
    const auto [start, length] =
        halves("--outage", text, ':', "write START:LENGTH, such as 10s:5s");
    const Outage outage{duration("--outage", start), duration("--outage", length)};
    if (outage.start + outage.length > kLongestDuration) {
      refuse("--outage", text, "let it end within 100 years");
    }
    faults.outages.push_back(outage);
  }
  if (!options.jitter.empty()) faults.jitter = duration("--jitter", options.jitter);
  if (!options.late.empty()) {
    const auto [share, delay] = halves("--late", options.late, ':', "write P:D, such as 0.01:2s");
    faults.late_share = chance("--late", amount("--late", share));
    faults.late_by = duration("--late", delay);
  }
  if (const std::string_view text = options.clock_offset; !text.empty()) {
    const bool has_sign = text.starts_with('-') || text.starts_with('+');
    const Duration size = duration("--clock-offset", text.substr(has_sign ? 1 : 0));
    faults.clock_offset = text.starts_with('-') ? -size : size;
  }
  return faults;
}

void check_topic(const ReplayOptions& options) {
  const std::string& topic = options.topic;
  if (topic.empty()) {
    throw InputError({"--topic"}, "a CSV log needs one, such as --topic plant/motor1/telemetry");
  }
  if (topic.find_first_of("+#") != std::string::npos) {
    refuse("--topic", topic, "a message's topic has no + or #; for a fleet, write {id}");
  }
  if (const auto fault = ingest::TopicPattern::fault(topic)) throw InputError({"--topic"}, *fault);
  if (options.assets > 1 && !ingest::has_id(topic)) {
    refuse("--topic", topic, "with --assets it needs {id}, as in plant/motor{id}/telemetry");
  }
}

ingest::DateOrder read_date_order(const ReplayOptions& options) {
  if (options.date_order.empty()) return ingest::DateOrder::unknown;
  for (const ingest::DateOrder order : ingest::kDateOrders) {
    if (options.date_order == ingest::name_of(order)) return order;
  }
  refuse("--date-order", options.date_order, "write dmy, mdy or ymd");
}

}  // namespace twind::tools
