#include "tools/survey/draft.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "ingest/sparkplug/topic.hpp"
#include "ingest/topics/topic_pattern.hpp"
#include "sim_core/base/text.hpp"
#include "tools/survey/toml_text.hpp"

namespace twind::survey {
namespace {

using Texts = std::vector<std::string>;

constexpr std::size_t kMostNamed = 8;

std::string listed(Texts names) {
  const std::size_t more = names.size() - std::min(names.size(), kMostNamed);
  names.resize(names.size() - more);
  for (std::string& name : names) name = in_quotes(name);
  return fmt::format("{}{}", fmt::join(names, ", "),
                     more > 0 ? fmt::format(" and {} more", more) : "");
}

void add_entry(Texts& entries, std::string_view key, const std::string& text) {
  if (!text.empty()) entries.push_back(fmt::format("{} = {}", toml_key(key), toml_string(text)));
}

std::string inline_table(const Texts& entries) {
  return entries.empty() ? "{}" : fmt::format("{{ {} }}", fmt::join(entries, ", "));
}

/// Empty if it is left to the default.
std::string time_value(const Timing& timing) {
  if (timing.kind == Timing::Kind::unsaid) return "";
  if (timing.kind == Timing::Kind::arrival) return "false";
  if (timing.kind == Timing::Kind::period) return R"({ period = "1s" })";
  Texts entries;
  add_entry(entries, "field", timing.field);
  add_entry(entries, "zone", timing.zone);
  add_entry(entries, "order", timing.order);
  add_entry(entries, "unit", timing.unit);
  add_entry(entries, "clock", timing.device_clock ? "device" : "");
  return entries.size() == 1 && !timing.field.empty() ? toml_string(timing.field)
                                                      : inline_table(entries);
}

/// "20.1 to 23.5, every 10 s"
std::string summary_of(const Signal& signal) {
  const Behaviour& seen = signal.behaviour;
  std::string text = seen.least == seen.most
                         ? fmt::format("{:.6g}", seen.least)
                         : fmt::format("{:.6g} to {:.6g}", seen.least, seen.most);
  if (signal.is_switch) text = "on or off";
  if (signal.pace) text += ", every " + describe(*signal.pace);
  if (signal.words > 0) text += ", and at times text";
  return text;
}

/// A round duration of about a hundred readings.
std::string_view horizon_for(const Signal& signal) {
  constexpr std::array<std::string_view, 7> kHorizons{"1s", "10s", "1min", "10min",
                                                      "1h", "6h",  "1d"};
  const double wanted = 50 * to_seconds(signal.pace.value_or(std::chrono::minutes(1)));
  const auto* found = std::ranges::find_if(kHorizons, [&](std::string_view text) {
    return to_seconds(parse_duration(text).value_or(Duration())) >= wanted;
  });
  return found == kHorizons.end() ? "7d" : *found;
}

class Drafter {
 public:
  Drafter(const Survey& survey, const Choice& choice)
      : survey_(survey),
        choice_(choice),
        lead_(choice.lead() ? *choice.lead() : *choice.others.front()) {}

  std::string draft() {
    comment(fmt::format("Written by `twind init` from {}.", survey_.source));
    for (const std::string& warning : survey_.warnings) comment("Note: " + warning);
    if (!survey_.question.empty()) comment("To settle first: " + survey_.question);
    text_ += '\n';
    write_top();
    write_parameters();
    write_signals("inputs", true);
    write_signals("sensors", false);
    write_others();
    if (is_level()) write_alarm();
    return std::move(text_);
  }

 private:
  bool is_level() const { return choice_.model == kLevelModel; }

  void comment(std::string_view text) { text_ += toml_comment(text) + '\n'; }

  void line(std::string_view key, std::string_view value, std::string_view remark = {}) {
    text_ += fmt::format("{} = {}", toml_key(key), value);
    text_ += remark.empty() ? "\n" : fmt::format("   {}\n", toml_comment(remark));
  }

  void write_top() {
    const bool is_path = choice_.model.find_first_of("./") != std::string::npos;
    line("model", toml_string(choice_.model),
         is_level() ? "smooths any signal; `twind models` lists others, for --model"
         : is_path  ? "from this file's folder"
                    : "");
    const Address& address = lead_.address;
    const std::string seen = listed({lead_.assets.begin(), lead_.assets.end()});
    const std::string id = ingest::valid_id(lead_.first_asset) ? lead_.first_asset : "twin1";
    if (!address.id_field.empty()) {
      line("id", fmt::format("{{ field = {} }}", toml_string(address.id_field)),
           "a twin for each: " + seen);
    } else if (address.has_id_mark()) {
      comment("There is a twin for each {id}: " + seen);
    } else {
      line("id", toml_string(id), "the twin's name; choose your own");
    }
    if (address.topic.empty()) {
      line("topic", R"("plant/telemetry")",
           "only for `twind run`: where such rows will come as JSON");
    } else {
      line("topic", toml_string(address.topic));
    }
    if (const std::string time = time_value(lead_.timing); !time.empty())
      line("time", time, lead_.timing.remark);
  }

  void write_parameters() {
    std::string_view heading = "\n[parameters]\n";
    for (const Match& match : choice_.matches) {
      if (!match.is_input || match.signal != nullptr) continue;
      text_ += std::exchange(heading, "");
      line(match.variable, fmt::format("{}", match.value),
           fmt::format("an input, but {}: set its value, or move it to [inputs]", match.doubt));
    }
  }

  std::string keys_of(const Signal& signal, const std::string& unit = {}) const {
    const Address& address = signal.address;
    Texts entries, where;
    if (address.topic != lead_.address.topic) add_entry(entries, "topic", address.topic);
    add_entry(entries, "each", address.each);
    add_entry(where, address.tag_field, address.tag);
    for (const auto& [field, text] : address.series) add_entry(where, field, text);
    if (!address.quality_field.empty())
      where.push_back(toml_key(address.quality_field) + " = true");
    if (!where.empty()) entries.push_back("where = " + inline_table(where));
    add_entry(entries, "field", address.field);
    const std::string time = time_value(signal.timing);
    if (!time.empty() && time != time_value(lead_.timing)) entries.push_back("time = " + time);
    add_entry(entries, "unit", unit);
    return inline_table(entries);
  }

  void write_signals(std::string_view table, bool inputs) {
    std::string heading = fmt::format("\n[{}]\n", table);
    if (!inputs) text_ += std::exchange(heading, "");
    Texts unread;
    for (const Match& match : choice_.matches) {
      if (match.is_input != inputs) continue;
      if (match.signal == nullptr) {
        unread.push_back(match.variable);
        continue;
      }
      text_ += std::exchange(heading, "");
      line(match.variable, keys_of(*match.signal, match.unit),
           summary_of(*match.signal) + (match.doubt.empty() ? "" : "; " + match.doubt));
    }
    if (!inputs && !unread.empty()) comment("No field was matched to " + listed(unread) + ".");
  }

  void write_others() {
    if (choice_.others.empty()) return;
    text_ += '\n';
    comment(is_level()
                ? "A twin follows one signal. For another, copy this file, give it its own id, and "
                  "use one of:"
                : "These fields were not matched. To use one, put a variable's name for NAME:");
    const std::size_t count = std::min(choice_.others.size(), kMostListedSignals);
    for (std::size_t i = 0; i < count; ++i) {
      const Signal& signal = *choice_.others[i];
      text_ += "# ";
      line(is_level() ? "level" : "NAME", keys_of(signal), summary_of(signal) + id_advice(signal));
    }
    if (count < choice_.others.size())
      comment(fmt::format("And {} more.", choice_.others.size() - count));
  }

  std::string id_advice(const Signal& signal) const {
    if (can_share_a_file(lead_, signal)) return "";
    const Address& address = signal.address;
    if (address.has_id_mark()) return "; needs a file with no `id`";
    if (address.id_field.empty()) return "; needs a file with a fixed `id`";
    return fmt::format("; needs id = {{ field = {} }}", toml_string(address.id_field));
  }

  void write_alarm() {
    const Behaviour& seen = lead_.behaviour;
    const double margin =
        seen.most > seen.least ? seen.most - seen.least : std::max(std::abs(seen.most), 1.0);
    const double step = std::pow(10, std::floor(std::log10(margin)) - 1);
    const double limit = std::ceil((seen.most + margin / 4) / step) * step;
    text_ += '\n';
    comment("To be told before it passes a limit, and how soon:");
    comment("[alarms]");
    comment(fmt::format(R"(high = {{ when = "level > {:.10g}", within = "{}" }})",
                        std::isfinite(limit) ? limit : seen.most, horizon_for(lead_)));
  }

  const Survey& survey_;
  const Choice& choice_;
  const Signal& lead_;
  std::string text_;
};

}  // namespace

std::string draft_twin(const Survey& survey, const Choice& choice) {
  return Drafter(survey, choice).draft();
}

std::vector<std::string> doubts_about(const Survey& survey, const Choice& choice) {
  Texts doubts = survey.warnings;
  Texts unread, unused;
  for (const Match& match : choice.matches) {
    const std::string name = in_quotes(match.variable);
    if (match.signal == nullptr) {
      if (match.is_input)
        doubts.push_back(
            fmt::format("the input {} is fixed at {}, as {}", name, match.value, match.doubt));
      else
        unread.push_back(match.variable);
      continue;
    }
    const std::string field = in_quotes(match.signal->name);
    if (!match.doubt.empty())
      doubts.push_back(fmt::format("{} reads {}: {}", name, field, match.doubt));
    if (match.signal->words > 0) doubts.push_back(field + " at times holds text that is no value");
    if (match.signal->shares_times && match.signal->timing.kind == Timing::Kind::field)
      doubts.push_back(
          "readings of " + field +
          " share their stamps; if they are of several things, add a `where` or an id");
  }
  if (choice.model == kLevelModel) {
    for (const Signal* signal : choice.others) {
      if (signal->words > 0) unused.push_back(signal->name);
    }
    if (!unused.empty())
      doubts.push_back("passed over for text among the numbers: " + listed(unused));
    return doubts;
  }
  for (const Signal* signal : choice.others) {
    const bool is_metric = ingest::sparkplug::is_sparkplug(signal->address.topic);
    unused.push_back(is_metric ? signal->address.field : signal->name);
  }
  if (!unread.empty()) doubts.push_back("no field was matched to " + listed(unread));
  if (!unused.empty()) doubts.push_back("no variable was matched to " + listed(unused));
  return doubts;
}

}  // namespace twind::survey
