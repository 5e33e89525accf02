#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/payload/value.hpp"
#include "sim_core/base/time.hpp"

namespace twind::ingest {

inline constexpr std::size_t kMaxPayloadBytes = std::size_t{16} << 20;
inline constexpr std::size_t kMaxPayloadValues = 2'000'000;
inline constexpr std::size_t kMaxPayloadDepth = 64;

/// A payload as one flat list of values, whose storage the next payload reuses.
///
/// It departs from strict JSON as devices do. NaN, Infinity, None and 1e999 read as null, and True
/// and False as booleans. A payload that starts with none of `{["` is InfluxDB line protocol, or
/// else one piece of bare text. The records of a SenML pack are resolved.
class JsonDocument {
 public:
  enum class Kind : std::uint8_t { null, boolean, number, text, array, object };

  /// A value's place in the list. What an array or object holds comes straight after it:
  ///
  ///     for (Node child = parent + 1; child != document.after(parent); child =
  ///     document.after(child))
  using Node = std::uint32_t;
  static constexpr Node kRoot = 0;

  /// Replaces the contents. After false the document is empty, and error() says why. Relative times
  /// count from `arrival`.
  bool parse(std::string_view payload, Time arrival = {});

  /// One short line, safe to log, or empty. A document may be sound but for a part that it names.
  const std::string& error() const { return error_; }

  bool empty() const { return entries_.empty(); }
  Kind kind(Node node) const { return entries_[node].kind; }
  bool is_container(Node node) const { return kind(node) >= Kind::array; }

  /// The place after the node and all that it holds.
  Node after(Node node) const { return entries_[node].after; }

  /// How many members an object has, or elements an array. 0 for the other kinds.
  std::size_t size(Node node) const {
    return is_container(node) ? static_cast<std::size_t>(entries_[node].number) : 0;
  }

  /// Empty unless the node is a member of an object.
  std::string_view key(Node node) const { return view(entries_[node].key); }

  /// A string without its quotes and escapes, a number with all of its digits, "true" or "false".
  /// Empty for the other kinds.
  std::string_view text(Node node) const { return view(entries_[node].text); }

  /// The node as a reading. An array or object is not a value.
  Value value(Node node) const;

 private:
  friend class DocumentBuilder;

  /// A stretch of characters_.
  struct Span {
    std::uint32_t start = 0;
    std::uint32_t size = 0;
  };

  struct Entry {
    double number = 0;  ///< Of an array or object, its size.
    Span key{};
    Span text{};
    Node after = 0;
    Kind kind = Kind::null;
  };

  std::string_view view(Span span) const { return {characters_.data() + span.start, span.size}; }
  bool parse_strictly(std::string_view json);

  std::vector<Entry> entries_;
  std::string characters_;
  std::string mended_;
  std::string error_;
};

}  // namespace twind::ingest
