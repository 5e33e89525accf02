#pragma once

#include <cstdint>
#include <cstdio>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace twind {

/// Told the share of a file that has been read, from 0 to 1. Not called for a pipe.
using ReadProgress = std::function<void(double)>;

/// A UTF-8 text file, pipe or standard input, read once from start to end. Its head can be looked
/// at first, so the format of a pipe can be told without losing any of it.
class InputFile {
 public:
  static constexpr std::size_t kBlockBytes = std::size_t{256} * 1024;

  /// "-" is standard input. Throws InputError if the file cannot be read or is not text.
  explicit InputFile(const std::string& path, ReadProgress progress = {});

  /// For messages: the path, or "standard input".
  const std::string& name() const { return name_; }

  /// The first block, without a byte-order mark. Valid until the second call of `read`.
  std::string_view head() const { return block_; }

  /// Whether the head is all there is.
  bool fits_in_head() const { return fits_in_head_; }

  /// The next block, starting with the head; empty at the end. Valid until the next call.
  std::string_view read();

 private:
  void fill();

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
  ReadProgress progress_;
  std::string block_;
  std::uintmax_t size_ = 0;  ///< 0 if unknown.
  std::uintmax_t position_ = 0;
  bool head_taken_ = false;
  bool fits_in_head_ = false;
};

}  // namespace twind
