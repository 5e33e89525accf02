#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/clocks/stamp.hpp"
#include "ingest/logs/recording.hpp"
#include "tools/replay/faults.hpp"

namespace twind::tools {

/// A MessageStream of a recording, with its arrivals and its payloads' stamps moved on by the same
/// whole number of seconds, so that stamps keep their precision. It applies the noise and the clock
/// offset, and leaves every other byte of a payload alone, except that it inflates Sparkplug.
class RecordedMessages {
 public:
  /// The first message is sent within a second after `start`. A field is a JSON Pointer, or a key
  /// at any depth. The reader must outlive this object.
  RecordedMessages(ingest::RecordingReader& reader, std::string time_field, const Faults& faults,
                   Time start);

  std::optional<ingest::Message> operator()();

  /// The time field and noisy fields that no payload has had so far.
  std::vector<std::string> unseen_fields() const;

 private:
  struct Field {
    std::string name{};
    std::optional<double> sd{};  ///< Empty for the time field.
    Random noise{};
    bool seen = false;
  };

  std::string edited(const ingest::Message& message);
  std::string edited(std::string_view json, const std::string& pointer, int depth);
  Duration shift_of(const std::optional<ingest::Stamp>& stamp) const;
  std::string moved_stamp(std::string_view value) const;

  ingest::RecordingReader* reader_;
  std::vector<Field> fields_;
  Duration clock_offset_;
  std::optional<Duration> shift_;
  Time latest_;
};

}  // namespace twind::tools
