#include "sim_core/fmi/package/fmu_log.hpp"

#include <cstdio>
#include <mutex>
#include <utility>

#include "sim_core/base/text.hpp"

namespace twind::fmi {
namespace {

thread_local FmuLog* calling = nullptr;

ssize_t write_or_divert(void* original, const char* text, std::size_t size) {
  if (calling != nullptr) {
    calling->print({text, size});
    return static_cast<ssize_t>(size);
  }
  auto* const file = static_cast<std::FILE*>(original);
  const bool written = std::fwrite(text, 1, size, file) == size && std::fflush(file) == 0;
  return written ? static_cast<ssize_t>(size) : 0;
}

void divert_standard_output() {
  std::FILE* const diverted = fopencookie(stdout, "w", {nullptr, write_or_divert, nullptr, nullptr});
  if (diverted == nullptr) return;
  std::setvbuf(diverted, nullptr, _IONBF, 0);
  stdout = diverted;
}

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

FmuLog::FmuLog(OnLine on_line) : on_line_(std::move(on_line)) {
  static std::once_flag once;
  std::call_once(once, divert_standard_output);
}

void FmuLog::say(std::string_view text) {
  const std::string line = on_one_line(text);
  if (complaint_.empty()) complaint_ = line;
  if (!on_line_ || line.empty() || told_.size() > kMostLines || !told_.insert(line).second) return;
  FmuLog* const caller = std::exchange(calling, nullptr);
  on_line_(told_.size() > kMostLines ? "further messages are left out" : line);
  calling = caller;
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

FmuLog::Call::Call(FmuLog& log) {
  log.complaint_.clear();
  calling = &log;
}

FmuLog::Call::~Call() { calling = nullptr; }

FmuLog* FmuLog::current() { return calling; }

}  // namespace twind::fmi
