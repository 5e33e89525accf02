// A libFuzzer target: any file is read as a recording or as a CSV log in time order, or is refused
// with an InputError of one line. run.sh builds and starts it.

#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "ingest/logs/log.hpp"
#include "ingest/logs/recording.hpp"
#include "sim_core/base/temp_folder.hpp"

namespace twind {
namespace {

void read_whole(ingest::InputFile file, unsigned choices) {
  if (ingest::is_recording(file)) {
    ingest::RecordingReader reader(std::move(file));
    while (reader.next()) {
    }
    return;
  }
  ingest::LogRequest request{
      .columns = {"v"}, .id_column = (choices & 1U) ? "id" : "", .keep_text = (choices & 2U) != 0};
  if (choices & 4U) {
    request.time = {.kind = ingest::TimeSource::Kind::period, .period = std::chrono::seconds(1)};
  }
  const ingest::Log log = ingest::read_log(std::move(file), request);
  if (!std::ranges::is_sorted(log.times) || log.columns.at(0).size() != log.rows()) std::abort();
}

}  // namespace
}  // namespace twind

// The input is a byte that picks what to ask of a CSV log, and the file.
// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace twind;
  static const TempFolder folder;
  if (size == 0) return 0;
  try {
    read_whole(ingest::InputFile(folder.write("log", std::string(data + 1, data + size))), data[0]);
  } catch (const InputError& error) {
    if (std::string_view(error.what()).find_first_of("\r\n") != std::string::npos) std::abort();
  }
  return 0;
}
