#pragma once

#include <string>
#include <vector>

#include "ingest/payload/decoder.hpp"
#include "service/ahead/bulletins.hpp"

namespace twind::service {

/// Finds the futures of one twin file's inputs in messages.
class BulletinReader {
 public:
  struct Found {
    bool is_ours = false;
    std::vector<BulletinIssue> issues{};
    std::string fault{};  ///< The first, with its remedy. One short line.
  };

  /// The spec must outlive it.
  explicit BulletinReader(const TwinSpec& spec);

  const std::vector<ingest::SignalTopic>& topics() const { return topics_; }

  /// `skew` puts the message's arrival on the wall clock.
  Found read(const ingest::Message& message, Duration skew);

 private:
  const TwinSpec* spec_;
  std::vector<ingest::SignalTopic> topics_;  ///< Each `signals` has one place in aheads_of().
  std::vector<ingest::Decoder> decoders_;    ///< One for each: some may have ids, and some none.
};

}  // namespace twind::service
