#include "ingest/mqtt/publication.hpp"

#include <cstddef>
#include <cstdint>

namespace twind::ingest {
namespace {

constexpr std::size_t kPublishAtQos0 = 0x30;
constexpr std::size_t kRetainFlag = 0x01;

enum class PublishProperty : std::uint8_t {
  payload_format = 0x01,
  message_expiry = 0x02,
  content_type = 0x03,
  response_topic = 0x08,
  correlation = 0x09,
  subscription_id = 0x0B,
  user = 0x26,
};

/// Reads MQTT's data types from the front of some bytes. Past their end it gives nothing, and
/// fails.
class PacketFields {
 public:
  explicit PacketFields(std::string_view bytes) : rest_(bytes) {}

  std::string_view bytes(std::size_t count) {
    failed_ = failed_ || count > rest_.size();
    if (failed_) return {};
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(count);
    return taken;
  }

  std::size_t byte() {
    const std::string_view one = bytes(1);
    return one.empty() ? 0 : static_cast<unsigned char>(one[0]);
  }

  /// Up to four groups of seven bits, the lowest first.
  std::size_t variable_integer() {
    std::size_t value = 0;
    for (unsigned shift = 0; shift < 28; shift += 7) {
      const std::size_t group = byte();
      value |= (group & 0x7FU) << shift;
      if (group < 0x80) return value;
    }
    failed_ = true;
    return 0;
  }

  /// Text or binary data, after its length in two bytes.
  std::string_view string() {
    const std::size_t high = byte();
    return bytes(high << 8U | byte());
  }

  std::string_view rest() const { return rest_; }
  bool failed() const { return failed_; }

 private:
  std::string_view rest_;
  bool failed_ = false;
};

bool read_properties(PacketFields fields, Publication& publication) {
  while (!fields.failed() && !fields.rest().empty()) {
    switch (static_cast<PublishProperty>(fields.byte())) {
      case PublishProperty::payload_format:
        fields.bytes(1);
        break;
      case PublishProperty::message_expiry:
        fields.bytes(4);
        break;
      case PublishProperty::content_type:
        fields.string();
        break;
      case PublishProperty::response_topic:
        publication.message.response_topic = fields.string();
        break;
      case PublishProperty::correlation:
        publication.message.correlation = fields.string();
        break;
      case PublishProperty::subscription_id: {
        const auto id = static_cast<int>(fields.variable_integer());
        if (publication.subscription_id == 0) publication.subscription_id = id;
        break;
      }
      case PublishProperty::user:
        fields.string();
        fields.string();
        break;
      default:
        return false;
    }
  }
  return !fields.failed();
}

}  // namespace

std::optional<Publication> take_publication(std::string_view& bytes, bool has_properties) {
  PacketFields stream(bytes);
  const std::size_t header = stream.byte();
  if ((header & ~kRetainFlag) != kPublishAtQos0) return std::nullopt;
  PacketFields body(stream.bytes(stream.variable_integer()));
  const std::string_view topic = body.string();
  const PacketFields properties(body.bytes(has_properties ? body.variable_integer() : 0));
  Publication publication;
  if (topic.empty() || body.failed() || !read_properties(properties, publication)) {
    return std::nullopt;
  }
  publication.message.topic = topic;
  publication.message.payload = body.rest();
  publication.message.retained = (header & kRetainFlag) != 0;
  bytes = stream.rest();
  return publication;
}

}  // namespace twind::ingest
