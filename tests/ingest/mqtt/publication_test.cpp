#include "ingest/mqtt/publication.hpp"

#include <random>
#include <vector>

#include <gtest/gtest.h>

namespace twind::ingest {
namespace {

using namespace std::string_literals;

std::string as_variable_integer(std::size_t value) {
  std::string bytes;
  for (; value > 127; value /= 128) bytes += static_cast<char>(value % 128 + 128);
  return bytes + static_cast<char>(value);
}

std::string as_string_field(const std::string& text) {
  return std::string{static_cast<char>(text.size() / 256), static_cast<char>(text.size() % 256)} +
         text;
}

std::string with_length(const std::string& bytes) {
  return as_variable_integer(bytes.size()) + bytes;
}

/// A random publication, and its packet.
struct Drawn {
  Drawn(std::mt19937& random, bool has_properties) {
    const auto bytes = [&](std::size_t most) {
      std::string text(random() % (most + 1), '\0');
      for (char& byte : text) byte = static_cast<char>(random());
      return text;
    };
    const auto maybe = [&] { return has_properties && random() % 2 == 0; };
    Message& message = publication.message;
    message = {"t" + bytes(300), bytes(random() % 50 == 0 ? 20'000 : 100), random() % 2 == 0};
    std::string properties;
    if (maybe()) properties += "\x01\x01";
    if (maybe()) properties += "\x08" + as_string_field(message.response_topic = bytes(20));
    if (maybe()) properties += "\x02\x0B\x0B\x0B\x0B";
    if (maybe()) {
      publication.subscription_id = static_cast<int>(1 + random() % (1U << random() % 28));
      properties += "\x0B" + as_variable_integer(publication.subscription_id) + "\x0B\x05";
    }
    if (maybe()) properties += '\x26' + as_string_field(bytes(9)) + as_string_field(bytes(200));
    if (maybe()) properties += "\x09" + as_string_field(message.correlation = bytes(20));
    if (maybe()) properties += "\x03" + as_string_field(bytes(20));
    packet = (message.retained ? '\x31' : '\x30') +
             with_length(as_string_field(message.topic) +
                         (has_properties ? with_length(properties) : "") + message.payload);
  }

  Publication publication;
  std::string packet;
};

auto fields_of(const Publication& publication) {
  const Message& message = publication.message;
  return std::tuple(message.topic, message.payload, message.retained, message.qos,
                    message.response_topic, message.correlation, publication.subscription_id);
}

TEST(Publications, AStreamCutAnywhereGivesExactlyItsWholePackets) {
  std::mt19937 random(1);
  for (int round = 0; round < 1000; ++round) {
    const bool has_properties = round % 2 == 0;
    std::vector<Drawn> drawn;
    std::string stream;
    for (int i = 0; i < 4; ++i) stream += drawn.emplace_back(random, has_properties).packet;
    std::string_view rest(stream.data(), random() % (stream.size() + 1));
    for (const Drawn& one : drawn) {
      const std::size_t before = rest.size();
      const std::optional<Publication> taken = take_publication(rest, has_properties);
      ASSERT_EQ(taken.has_value(), one.packet.size() <= before);
      ASSERT_EQ(before - rest.size(), taken ? one.packet.size() : 0);
      if (!taken) break;
      ASSERT_EQ(fields_of(*taken), fields_of(one.publication));
    }
  }
}

TEST(Publications, OnlyQos0IsTaken) {
  for (int header = 0; header < 256; ++header) {
    const std::string packet = static_cast<char>(header) + "\x05\0\1t\0x"s;
    std::string_view rest = packet;
    EXPECT_EQ(take_publication(rest, true).has_value(), header == 0x30 || header == 0x31) << header;
  }
}

TEST(Publications, AliasesAndMalformedPacketsAreLeftAlone) {
  for (const std::string& packet :
       {"\x30\x07\0\1t\x03\x23\0\1"s,           // Sets an alias.
        "\x30\x03\0\0\0"s,                      // Has no topic.
        "\x30\x00"s,                            // Has no body.
        "\x30\x04\0\5t\0 and more"s,            // The topic runs past the packet,
        "\x30\x04\0\1t\x02\x01\x01"s,           // as do the properties,
        "\x30\x09\0\1t\x03\x08\0\2ab"s,         // and one of them past those.
        "\x30\x84\x80\x80\x80\x00\0\1t\0"s}) {  // A length in five bytes.
    std::string_view rest = packet;
    EXPECT_FALSE(take_publication(rest, true)) << testing::PrintToString(packet);
    EXPECT_EQ(rest, packet);
  }
}

TEST(Publications, ADamagedPacketIsLeftOrTakenAsLongAsItsHeaderSays) {
  std::mt19937 random(2);
  int taken = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string packet = Drawn(random, true).packet;
    for (int i = 0; i < 5; ++i) packet[random() % packet.size()] = static_cast<char>(random());
    const std::vector<char> exact(packet.begin(), packet.end());  // A sanitizer guards its end.
    std::string_view rest(exact.data(), exact.size());
    std::size_t length = 0;
    if (take_publication(rest, true)) {
      ++taken;
      std::size_t place = 0;
      do {
        length += static_cast<std::size_t>(packet[place + 1] & 127) << 7 * place;
      } while ((packet[++place] & 128) != 0);
      length += place + 1;
    }
    ASSERT_EQ(exact.size() - rest.size(), length);
  }
  EXPECT_GT(taken, 300);
  EXPECT_LT(taken, 2900);
}

}  // namespace
}  // namespace twind::ingest
