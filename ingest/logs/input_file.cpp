#include "ingest/logs/input_file.hpp"

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <system_error>

#include <fmt/core.h>

#include "sim_core/base/input_error.hpp"

namespace twind::ingest {
namespace {

constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";

int close_file(std::FILE* file) { return file == stdin ? 0 : std::fclose(file); }

[[noreturn]] void fail_to_read(const std::string& name) {
  const std::string reason = std::generic_category().message(errno);
  throw InputError({name}, fmt::format("cannot be read: {}; check the path", reason));
}

void require_text(const std::string& name, std::string_view head) {
  if (head.starts_with("\xFF\xFE") || head.starts_with("\xFE\xFF")) {
    throw InputError({name}, "is UTF-16 text; save it as UTF-8 (in Excel, as \"CSV UTF-8\")");
  }
  if (head.starts_with("PK\x03\x04") || head.starts_with("\x1F\x8B")) {
    throw InputError({name}, "is a workbook or a compressed file; export it as CSV, or unpack it");
  }
  if (head.substr(0, 256).find('\0') != std::string_view::npos) {
    throw InputError({name}, "holds zero bytes, so it is binary or UTF-16; save it as UTF-8 text");
  }
}

/// Takes the first line off `text`. Empty if it is not known yet where that line ends.
std::optional<std::string_view> take_line(std::string_view& text, bool complete) {
  const auto is_end = [](char c) { return c == '\n' || c == '\r'; };
  const auto length = static_cast<std::size_t>(std::ranges::find_if(text, is_end) - text.begin());
  const std::string_view line = text.substr(0, length);
  const std::string_view end = text.substr(length, 3);
  if (text.empty() || (!complete && end.size() < 3 && end.find('\n') == std::string_view::npos)) {
    return std::nullopt;
  }
  const std::size_t end_length = end == "\r\r\n" ? 3 : end.starts_with("\r\n") ? 2 : 1;
  text.remove_prefix(std::min(length + end_length, text.size()));
  return line;
}

}  // namespace

InputFile::InputFile(const std::string& path, ReadProgress progress)
    : name_(path == "-" ? "standard input" : path),
      file_(nullptr, close_file),
      progress_(std::move(progress)) {
  file_.reset(path == "-" ? stdin : std::fopen(path.c_str(), "rb"));
  if (!file_) fail_to_read(name_);
  if (path != "-" && std::filesystem::is_regular_file(path)) {
    size_ = std::filesystem::file_size(path);
  }
  fill();
  require_text(name_, buffer_);
  if (buffer_.starts_with(kByteOrderMark)) start_ = kByteOrderMark.size();
}

std::vector<std::string_view> InputFile::head_lines() const {
  std::vector<std::string_view> lines;
  std::string_view rest = head();
  while (const auto line = take_line(rest, at_end_)) lines.push_back(*line);
  return lines;
}

std::optional<std::string_view> InputFile::read_line() {
  while (true) {
    std::string_view rest = head();
    if (auto line = take_line(rest, at_end_)) {
      line_was_ended_ = line->size() < head().size();
      start_ = buffer_.size() - rest.size();
      ++line_;
      // Files that were joined end to end each bring their own mark.
      if (line->starts_with(kByteOrderMark)) line->remove_prefix(kByteOrderMark.size());
      return line;
    }
    if (at_end_) return std::nullopt;
    if (rest.size() > kLongestLine) {
      throw InputError({name_, line_ + 1}, fmt::format("the line is longer than {} MiB; check that "
                                                       "this is the right file",
                                                       kLongestLine >> 20));
    }
    fill();
  }
}

void InputFile::fill() {
  buffer_.erase(0, start_);
  start_ = 0;
  const std::size_t kept = buffer_.size();
  const std::size_t wanted = std::max(kBlockBytes, kept);  // Doubling keeps a long line linear.
  buffer_.resize(kept + wanted);
  const std::size_t count = std::fread(buffer_.data() + kept, 1, wanted, file_.get());
  if (std::ferror(file_.get()) != 0) fail_to_read(name_);
  buffer_.resize(kept + count);
  at_end_ = count < wanted;
  position_ += count;
  if (progress_ && size_ > 0) {
    progress_(std::min(1.0, static_cast<double>(position_) / static_cast<double>(size_)));
  }
}

}  // namespace twind::ingest
