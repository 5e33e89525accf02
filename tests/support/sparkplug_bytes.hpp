#pragma once

// Sparkplug payloads, written from the specification's field numbers and not by the product.

#include <bit>
#include <cstdint>
#include <string>
#include <vector>

namespace twind::sparkplug_bytes {

inline std::string varint(std::uint64_t number) {
  std::string bytes;
  for (; number >= 0x80; number >>= 7) bytes += static_cast<char>(number | 0x80);
  return bytes + static_cast<char>(number);
}

inline std::string field(unsigned tag, std::uint64_t number) {
  return varint(tag << 3) + varint(number);
}

inline std::string field(unsigned tag, const std::string& bytes) {
  return varint(tag << 3 | 2) + varint(bytes.size()) + bytes;
}

inline std::string fixed(unsigned tag, std::uint64_t bits, int size) {
  std::string bytes = varint(tag << 3 | (size == 8 ? 1 : 5));
  for (int i = 0; i < size; ++i) bytes += static_cast<char>(bits >> (8 * i));
  return bytes;
}

// The parts of a metric, to be joined with +.
inline std::string named(const std::string& name) { return field(1, name); }
inline std::string alias(std::uint64_t number) { return field(2, number); }
inline std::string stamped(std::uint64_t milliseconds) { return field(3, milliseconds); }
inline std::string typed(std::uint64_t type) { return field(4, type); }
inline std::string historical() { return field(5, 1); }
inline std::string null() { return field(7, 1); }
inline std::string quality(std::uint64_t code) {
  return field(9, field(1, "engUnit") + field(1, "Quality") +
                      field(2, field(1, 12) + field(8, "V")) +
                      field(2, field(1, 3) + field(3, code)));
}
inline std::string real(double value) { return fixed(13, std::bit_cast<std::uint64_t>(value), 8); }
inline std::string single(float value) { return fixed(12, std::bit_cast<std::uint32_t>(value), 4); }

inline std::string listed(const std::vector<std::string>& metrics) {
  std::string bytes;
  for (const std::string& metric : metrics) bytes += field(2, metric);
  return bytes;
}

inline std::string members(const std::vector<std::string>& metrics, bool is_definition = false) {
  return field(18, listed(metrics) + field(5, is_definition ? 1 : 0));
}

inline std::string payload(std::uint64_t milliseconds, std::uint64_t seq,
                           const std::vector<std::string>& metrics) {
  return field(1, milliseconds) + listed(metrics) + field(3, seq);
}

inline std::string session(std::uint64_t number) {
  return named("bdSeq") + typed(4) + field(11, number);
}

}  // namespace twind::sparkplug_bytes
