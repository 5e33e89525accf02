#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "ingest/payload/decoder.hpp"
#include "service/ahead/bulletin_reader.hpp"
#include "service/fleet/absences.hpp"
#include "service/fleet/shard.hpp"
#include "service/wire/publisher.hpp"

namespace twind::service {

/// One twin file's way in: its topics, and the log's hints when the file does not fit the traffic.
class Subscription {
 public:
  Subscription(std::shared_ptr<const TwinSpec> spec,
               std::shared_ptr<ingest::sparkplug::Network> network);

  const TwinSpec& spec() const { return *spec_; }

  /// Whether its twins appear as their messages do.
  bool discovers() const { return spec_->assets.empty(); }

  /// What this shard subscribes to. If the file lists its assets, only their topics; and
  /// so too with no shards, if the broker takes no `wildcards`.
  std::vector<std::string> filters(const Shard& shard, bool wildcards = true) const;

  /// Those of its signals, and of its inputs' futures.
  std::vector<const ingest::TopicPattern*> patterns() const;

  std::span<const ingest::SignalTopic> signal_topics() const { return decoder_.topics(); }

  /// Whether one of those matches the topic.
  bool listens(std::string_view topic) const;

  BulletinReader& bulletin_reader() { return bulletin_reader_; }

  /// What topics with no id have said, also before there was any twin to hear it.
  Bulletins& common_bulletins() { return common_bulletins_; }

  /// Whether one of its signals asks for this output of a twind by name, and not by a wildcard
  /// that happens to match.
  bool asks_for(std::string_view output, const Topics& topics) const;

  /// As Decoder::decode.
  const ingest::Decoded& decode(const ingest::Message& message) { return decoder_.decode(message); }

  /// Warns, once each, of fields and stamps that the message just decoded should have had.
  void hint(const ingest::Decoded& decoded, const ingest::Message& message, Publisher& publisher);

 private:
  void note_absent_fields(const ingest::Decoded& decoded, const ingest::Message& message,
                          Publisher& publisher);
  void note_absent_stamps(const ingest::Decoded& decoded, const ingest::Message& message,
                          Publisher& publisher);

  std::shared_ptr<const TwinSpec> spec_;
  ingest::Decoder decoder_;
  Absences absences_;
  BulletinReader bulletin_reader_;
  Bulletins common_bulletins_;
  bool has_read_ = false;  ///< Some message has had a reading.
  bool warned_of_stamps_ = false;
};

}  // namespace twind::service
