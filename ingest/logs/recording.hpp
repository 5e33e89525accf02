#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ingest/logs/input_file.hpp"
#include "ingest/logs/output_file.hpp"
#include "ingest/message.hpp"
#include "sim_core/base/input_error.hpp"

namespace twind::ingest {

/// Whether a file that has not been read yet is a recording, by its content or else by `.jsonl`.
bool is_recording(const InputFile& file);

/// Reads messages as RecordingWriter, `mosquitto_sub -F %j` or `-F %J` writes them, one a line, in
/// constant memory.
class RecordingReader {
 public:
  explicit RecordingReader(InputFile file) : file_(std::move(file)) {}

  /// The next message in the file's order, with its `arrival`; empty at the end. A payload that is
  /// JSON keeps its text, digit for digit. Throws InputError for a bad line.
  std::optional<Message> next();

  /// The file and line of the latest message.
  Place place() const { return {file_.name(), file_.line()}; }

  /// After the end: a line to show the user if the last line was cut off and skipped, else empty.
  const std::string& warning() const { return warning_; }

 private:
  InputFile file_;
  std::string warning_;
};

/// Writes what RecordingReader reads. A payload that is not UTF-8 text goes in `payload_base64`.
/// Write errors are thrown as std::system_error.
class RecordingWriter {
 public:
  /// "-" is standard output.
  explicit RecordingWriter(const std::string& path) : file_(path) {}

  void write(const Message& message);

  /// Call after the last message, or an error in writing the last block goes unseen. More may
  /// follow.
  void finish() { file_.flush(); }

 private:
  OutputFile file_;
  std::string line_;
};

}  // namespace twind::ingest
