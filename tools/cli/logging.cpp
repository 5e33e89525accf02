#include "tools/cli/logging.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>
#include <spdlog/cfg/env.h>
#include <spdlog/pattern_formatter.h>
#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/text.hpp"

namespace twind::tools {
namespace {

constexpr const char* kTextPattern = "%Y-%m-%dT%H:%M:%S.%eZ %^%l%$: %v";
constexpr const char* kJsonPattern =
    R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l","message":%*})";

// Set before any thread starts.
bool log_is_json = false;
bool level_is_chosen = false;

/// The message as a JSON string, with U+FFFD for bytes that are not UTF-8.
class QuotedMessage : public spdlog::custom_flag_formatter {
 public:
  void format(const spdlog::details::log_msg& message, const std::tm&,
              spdlog::memory_buf_t& out) override {
    const nlohmann::json text = std::string(message.payload.begin(), message.payload.end());
    out.append(text.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  }

  std::unique_ptr<custom_flag_formatter> clone() const override {
    return std::make_unique<QuotedMessage>();
  }
};

void require_one_of(const std::vector<std::string>& known, std::string_view word,
                    std::string_view label) {
  if (std::ranges::find(known, word) != known.end()) return;
  throw InputError(
      fmt::format("{}: {} is not known; {}", label, in_quotes(word), suggest(word, known)));
}

void tell_at(spdlog::level::level_enum level, std::string_view prefix, std::string_view text) {
  if (text.ends_with('\n')) text.remove_suffix(1);
  if (log_is_json) {
    spdlog::log(level, "{}", text);
  } else if (spdlog::should_log(level)) {
    // Unlike fmt::print, this does not throw when standard error is closed.
    const std::string line = fmt::format("{}{}\n", prefix, text);
    std::fwrite(line.data(), 1, line.size(), stderr);
  }
}

}  // namespace

void start_logging() {
  spdlog::set_default_logger(spdlog::stderr_color_mt("twind"));
  set_log_format("text");
  spdlog::cfg::load_env_levels();
  level_is_chosen = std::getenv("SPDLOG_LEVEL") != nullptr;
}

void set_log_format(std::string_view format) {
  require_one_of({"text", "json"}, format, "--log-format (or TWIND_LOG_FORMAT)");
  log_is_json = format == "json";
  auto formatter = std::make_unique<spdlog::pattern_formatter>(spdlog::pattern_time_type::utc);
  formatter->add_flag<QuotedMessage>('*').set_pattern(log_is_json ? kJsonPattern : kTextPattern);
  spdlog::set_formatter(std::move(formatter));
}

void set_log_level(std::string_view level) {
  if (level == "warn") level = "warning";  // As SPDLOG_LEVEL spells it.
  require_one_of({"debug", "info", "warning", "error"}, level, "--log-level (or TWIND_LOG_LEVEL)");
  spdlog::set_level(spdlog::level::from_str(std::string(level)));
  level_is_chosen = true;
}

void prefer_log_level(std::string_view level) {
  if (!level_is_chosen) spdlog::set_level(spdlog::level::from_str(std::string(level)));
}

void tell(std::string_view text) { tell_at(spdlog::level::info, "", text); }

void tell_warning(std::string_view text) { tell_at(spdlog::level::warn, "twind: warning: ", text); }

void tell_remarks(std::span<const std::string> notes, std::span<const std::string> warnings) {
  for (const std::string& note : notes) tell_at(spdlog::level::info, "twind: note: ", note);
  for (const std::string& warning : warnings) tell_warning(warning);
}

void tell_failure(std::string_view text) {
  spdlog::set_level(spdlog::level::err);
  tell_at(spdlog::level::err, "twind: ", text);
}

}  // namespace twind::tools
