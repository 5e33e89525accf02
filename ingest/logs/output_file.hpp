#pragma once

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

namespace twind::ingest {

/// A buffered file, or standard output, whose write errors are not lost.
class OutputFile {
 public:
  /// "-" is standard output. Throws InputError if the file cannot be created.
  explicit OutputFile(const std::string& path);

  /// These throw std::system_error if the disk is full or the like.
  void write(std::string_view text);
  void flush();
  void write_and_flush(std::string_view text) {
    write(text);
    flush();
  }

 private:
  [[noreturn]] void fail() const;

  std::string name_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> file_;
};

}  // namespace twind::ingest
