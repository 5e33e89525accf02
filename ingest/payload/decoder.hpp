#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/clocks/stamp.hpp"
#include "ingest/message.hpp"
#include "ingest/payload/source.hpp"
#include "ingest/topics/topic_pattern.hpp"

namespace twind::ingest {

namespace sparkplug {
class Network;
}  // namespace sparkplug

/// The most readings that one message may yield.
inline constexpr std::size_t kMaxReadingsPerMessage = 1'000'000;

inline constexpr std::string_view kTooLargeToRead =
    "the message is too large to read to its end; split it into smaller ones";

/// The most keys and elements looked at in the search for one message's fields.
inline constexpr std::size_t kMaxSearchSteps = 50'000'000;

/// One reading of one signal.
struct Reading {
  std::string_view id{};          ///< A valid id in a fleet, and otherwise empty.
  std::uint32_t signal = 0;       ///< The index of its Source.
  std::optional<Stamp> stamp{};   ///< Empty if the message has none, or the Source wants none.
  std::optional<double> value{};  ///< Finite, after scale and offset. Empty if missing.
  /// It is reported by exception, so it stands until the next. With no value, the signal is out.
  bool stands = false;
};

enum class Outcome {
  not_ours,  ///< No Source listens to the topic.
  fine,      ///< Even if the message holds none of our fields.
  malformed
};

/// What one message held.
struct Decoded {
  Outcome outcome = Outcome::not_ours;
  /// A malformed message still yields its sound readings: one bad tag must not silence a gateway.
  /// Those of one signal are in the order of the payload.
  std::vector<Reading> readings{};
  std::string reason{};  ///< The first fault of a malformed message: one short line, safe to log.
  std::vector<std::uint32_t> topics{};  ///< Which of Decoder::topics() it came on.
  std::vector<Reading> ended{};         ///< Signals whose senders have died, or have them no more.
  bool is_complete = false;             ///< It holds every signal that its topics ever will.

  /// Marks the message as malformed. Only the first reason is put into words.
  template <class Explain>
  void refuse(const Explain& explain) {
    if (outcome != Outcome::malformed) reason = explain();
    outcome = Outcome::malformed;
  }
};

/// A `topic` of a twin file, and the signals that come on it.
struct SignalTopic {
  TopicPattern pattern;
  std::vector<std::uint32_t> signals{};
  /// For Sparkplug, all the messages of its nodes.
  std::optional<TopicPattern> nodes{};

  /// What has to be subscribed to.
  const TopicPattern& heard() const { return nodes ? *nodes : pattern; }
};

/// Why a Source's `field`, `each`, `where` or time field cannot work, with the remedy. Empty if
/// they can. TopicPattern::fault does the same for its topic.
std::optional<std::string> mapping_fault(const Source& source);

/// Whether the Source takes an id from its topic, `field`, `each` or a `where` value.
bool has_id(const Source& source);

/// Finds the readings of one twin file's signals in messages (docs/reference/payloads.md).
class Decoder {
 public:
  /// `id_field` is the key or JSON Pointer that holds a fleet's ids, if one does. Throws InputError
  /// if a Source has a fault, or if some Sources of a fleet have no way to an id. Decoders may
  /// share what is known of Sparkplug nodes.
  explicit Decoder(std::vector<Source> sources, const std::optional<std::string>& id_field = {},
                   std::shared_ptr<sparkplug::Network> network = {});
  Decoder(Decoder&&) noexcept;
  Decoder& operator=(Decoder&&) noexcept;
  ~Decoder();

  /// One parse serves all Sources. The result and its ids last until the next call, and the ids
  /// no longer than `message`.
  const Decoded& decode(const Message& message);

  /// The topic filters to subscribe to, none of them covered by another.
  std::vector<std::string> filters() const;

  /// The Sources' topics, each once, and which of them a signal has.
  std::span<const SignalTopic> topics() const;
  std::uint32_t topic_of(std::uint32_t signal) const;

  /// Which of topics() a message on this one would come on, or may bear on.
  std::vector<std::uint32_t> matching(std::string_view topic) const;

  /// The fields of the last message on one of our topics, as this signal's `field` would name them
  /// ("'Time', '/DS18B20/Temperature'"), and what its `where` finds there. Bounded, and safe to
  /// log.
  std::string last_fields(std::uint32_t signal) const;

 private:
  struct Work;
  std::unique_ptr<Work> work_;
};

}  // namespace twind::ingest
