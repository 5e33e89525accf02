#pragma once

#include <algorithm>
#include <cmath>

#include "ingest/payload/decoder.hpp"

namespace twind {

/// Whether the message gives only finite readings with valid ids, and text that is safe to log.
inline bool reads_soundly(ingest::Decoder& decoder, const ingest::Message& message) {
  const auto is_one_line = [](std::string_view text) {
    return std::ranges::none_of(text, [](unsigned char c) { return c < ' '; });
  };
  const auto is_sound = [](const ingest::Reading& reading) {
    return (reading.id.empty() || ingest::valid_id(reading.id)) &&
           std::isfinite(reading.value.value_or(0)) &&
           (!reading.stamp || reading.stamp->time <= kLatestTime);
  };
  const ingest::Decoded& decoded = decoder.decode(message);
  return decoded.outcome == ingest::Outcome::not_ours ||
         (std::ranges::all_of(decoded.readings, is_sound) && is_one_line(decoded.reason) &&
          is_one_line(decoder.last_fields(0)));
}

}  // namespace twind
