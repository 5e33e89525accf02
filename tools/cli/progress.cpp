#include "tools/cli/progress.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

namespace twind::tools {
namespace {

constexpr Duration kRedrawPeriod = std::chrono::milliseconds(100);
constexpr int kUsualColumns = 80;
constexpr int kNarrowestForBar = 60;
constexpr int kBarColumns = 20;

/// "0:06", "1:02:03"
std::string clock_face(Duration duration) {
  const auto seconds = std::chrono::round<std::chrono::seconds>(duration).count();
  if (seconds < 3600) return fmt::format("{}:{:02}", seconds / 60, seconds % 60);
  return fmt::format("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
}

std::string status(std::optional<double> fraction, Duration elapsed, bool with_bar) {
  if (!fraction || !(*fraction > 0)) return clock_face(elapsed) + " elapsed";
  const double done = std::min(*fraction, 1.0);
  const std::string filled(static_cast<std::size_t>(done * kBarColumns), '=');
  const Duration left = from_seconds(to_seconds(elapsed) * (1 - done) / done);
  return fmt::format("{}{:3.0f}%  {} left",
                     with_bar ? fmt::format("[{:{}}] ", filled, kBarColumns) : "",
                     std::floor(100 * done), clock_face(left));
}

/// At most `bytes` of the label, cut between characters, with nothing that moves the cursor.
std::string printable(std::string_view label, std::size_t bytes) {
  while (bytes > 0 && bytes < label.size() && (label[bytes] & 0xC0) == 0x80) --bytes;
  std::string text(label.substr(0, bytes));
  std::ranges::replace_if(text, [](unsigned char c) { return c < 0x20 || c == 0x7F; }, '?');
  return text;
}

int columns_of(std::FILE* terminal) {
  winsize size{};
  ioctl(fileno(terminal), TIOCGWINSZ, &size);
  return size.ws_col > 0 ? size.ws_col : kUsualColumns;
}

}  // namespace

std::string progress_line(std::string_view label, std::optional<double> fraction, Duration elapsed,
                          int columns) {
  const auto room = static_cast<std::size_t>(std::max(columns - 1, 0));
  const std::string tail = "  " + status(fraction, elapsed, columns >= kNarrowestForBar);
  if (tail.size() >= room) return tail.substr(2, room);
  return printable(label, room - tail.size()) + tail;
}

Progress::Progress(std::string_view label, std::FILE* stream, Duration patience)
    : label_(label),
      stream_(stream),
      on_terminal_(isatty(fileno(stream)) == 1),
      start_(std::chrono::steady_clock::now()),
      next_draw_(start_ + patience) {}

Progress::~Progress() { wipe(); }

void Progress::update(std::optional<double> fraction) {
  if (!on_terminal_) return;
  const auto now = std::chrono::steady_clock::now();
  if (now < next_draw_) return;
  next_draw_ = now + kRedrawPeriod;
  const std::string line = progress_line(label_, fraction, now - start_, columns_of(stream_));
  std::fprintf(stream_, "\r%s\x1b[K", line.c_str());
  std::fflush(stream_);
  drawn_ = true;
}

void Progress::wipe() {
  if (!drawn_) return;
  std::fputs("\r\x1b[K", stream_);
  std::fflush(stream_);
  drawn_ = false;
}

}  // namespace twind::tools
