#include "sim_core/fmi/package/fmu_log.hpp"

#include <utility>

#include "sim_core/base/text.hpp"

namespace twind::fmi {
namespace {

std::string on_one_line(std::string_view text) {
  std::string line;
  for (text = trimmed(text.substr(0, FmuLog::kLongestLine)); !text.empty();) {
    const std::string_view before = text;
    const std::optional<char32_t> character = take_character(text);
    const bool is_plain = character && *character > ' ' && is_printable(*character);
    if (is_plain) line += before.substr(0, before.size() - text.size());
    if (!is_plain && !line.ends_with(' ')) line += ' ';
  }
  return line;
}

}  // namespace

void FmuLog::say(std::string_view text) {
  const std::string line = on_one_line(text);
  if (complaint_.empty()) complaint_ = line;
  if (!on_line_ || line.empty() || told_.size() > kMostLines || !told_.insert(line).second) return;
  on_line_(told_.size() > kMostLines ? "further messages are left out" : line);
}

void FmuLog::print(std::string_view text) {
  for (const char byte : text) {
    if (byte == '\n') {
      say(std::exchange(printed_, {}));
    } else if (printed_.size() < kLongestLine) {
      printed_ += byte;
    }
  }
}

}  // namespace twind::fmi
