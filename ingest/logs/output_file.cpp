#include "ingest/logs/output_file.hpp"

#include <cerrno>
#include <system_error>

#include "sim_core/base/input_error.hpp"

namespace twind::ingest {
namespace {

int close_output(std::FILE* file) { return file == stdout ? std::fflush(file) : std::fclose(file); }

}  // namespace

OutputFile::OutputFile(const std::string& path)
    : name_(path == "-" ? "standard output" : path),
      file_(path == "-" ? stdout : std::fopen(path.c_str(), "wb"), close_output) {
  if (!file_) {
    const std::string reason = std::generic_category().message(errno);
    throw InputError({name_}, "cannot be created: " + reason + "; check the path");
  }
}

void OutputFile::write(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), file_.get()) != text.size()) fail();
}

void OutputFile::flush() {
  if (std::fflush(file_.get()) != 0) fail();
}

void OutputFile::fail() const {
  const int error = errno;
  throw std::system_error(error, std::generic_category(), "cannot write " + name_);
}

}  // namespace twind::ingest
