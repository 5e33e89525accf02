#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace twind::ingest {

/// Told the share of a file that has been read, from 0 to 1. Not called for a pipe.
using ReadProgress = std::function<void(double)>;

/// A UTF-8 text file, pipe or standard input, read once from start to end. Its head can be looked
/// at first, so the format of a pipe can be told without losing any of it.
class InputFile {
 public:
  static constexpr std::size_t kBlockBytes = std::size_t{256} * 1024;
  static constexpr std::size_t kLongestLine = std::size_t{64} * 1024 * 1024;

  /// "-" is standard input. Throws InputError if the file cannot be read or is not text.
  explicit InputFile(const std::string& path, ReadProgress progress = {});

  /// For messages: the path, or "standard input".
  const std::string& name() const { return name_; }

  /// Before the first `read_line`: the first block, without a byte-order mark.
  std::string_view head() const { return std::string_view(buffer_).substr(start_); }

  /// Before the first `read_line`: the head's whole lines.
  std::vector<std::string_view> head_lines() const;

  /// The next line, ended by LF, CR LF, CR CR LF or CR. Valid until the next call.
  std::optional<std::string_view> read_line();

  /// The number of the latest line, from 1, and whether it had a line end.
  long line() const { return line_; }
  bool line_was_ended() const { return line_was_ended_; }

 private:
  void fill();

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  ReadProgress progress_;
  std::string buffer_;
  std::size_t start_ = 0;    ///< Of what is unread in the buffer.
  std::uintmax_t size_ = 0;  ///< 0 if unknown.
  std::uintmax_t position_ = 0;
  long line_ = 0;
  bool line_was_ended_ = false;
  bool at_end_ = false;
};

}  // namespace twind::ingest
