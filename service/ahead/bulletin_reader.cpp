#include "service/ahead/bulletin_reader.hpp"

#include <map>

#include <fmt/core.h>

#include "service/ahead/ahead.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {

BulletinReader::BulletinReader(const TwinSpec& spec) : spec_(&spec) {
  for (std::uint32_t i = 0; i < aheads_of(spec).size(); ++i) {
    const Ahead& ahead = aheads_of(spec)[i];
    if (ahead.kind != Ahead::Kind::topic) continue;
    topics_.push_back(decoders_.emplace_back(std::vector{ahead.source}).topics().front());
    topics_.back().signals = {i};
  }
}

BulletinReader::Found BulletinReader::read(const ingest::Message& message, Duration skew) {
  Found found;
  for (std::size_t i = 0; i < decoders_.size(); ++i) {
    const ingest::Decoded& decoded = decoders_[i].decode(message);
    if (decoded.outcome == ingest::Outcome::not_ours) continue;
    found.is_ours = true;
    const std::size_t place = topics_[i].signals[0];
    const ingest::Source& source = aheads_of(*spec_)[place].source;
    std::map<std::string_view, std::map<Time, double>> points;  // By id.
    std::string fault = decoded.reason;
    for (const ingest::Reading& reading : decoded.readings) {
      const bool is_dated = reading.stamp && !reading.stamp->plain;
      if (is_dated && reading.value) points[reading.id][reading.stamp->time] = *reading.value;
      if (is_dated || !fault.empty()) continue;
      fault = fmt::format("a future needs a date in {}, and it has {}; set `time` in the `ahead`",
                          in_quotes(source.time.field), decoders_[i].last_fields(0));
    }
    if (decoded.readings.empty() && fault.empty() && source.where.empty() &&
        !message.payload.empty()) {
      fault = fmt::format(
          "a future needs the field {}, and it has {}; set `each` and `field` in the "
          "`ahead`",
          in_quotes(source.field), decoders_[i].last_fields(0));
    }
    if (found.fault.empty()) found.fault = std::move(fault);
    for (const auto& [id, own] : points) {
      BulletinIssue& issue = found.issues.emplace_back(
          BulletinIssue{place, std::string(id), message.arrival + skew, message.retained});
      for (const auto& [time, value] : own) issue.points.push_back({time, value});
    }
  }
  return found;
}

}  // namespace twind::service
