#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ingest/payload/decoder.hpp"
#include "ingest/payload/field_path.hpp"
#include "ingest/payload/json_document.hpp"
#include "ingest/payload/source.hpp"

namespace twind::ingest {

/// What the readers of one message share.
struct Decoding {
  const JsonDocument& document;
  FieldFinder finder;
  Time arrival;
  Decoded& result;

  /// The stamp read last, which most often serves the next signal too.
  struct {
    const StampFormat* format = nullptr;
    JsonDocument::Node node = 0;
    std::optional<Stamp> stamp{};
  } last{};

  std::optional<Stamp> read_stamp(JsonDocument::Node node, const StampFormat& format);

  /// Whether to read on. Once a limit is reached it says no, and the message is malformed.
  bool within_limits();
};

/// One Source, made ready to pick its readings out of parsed payloads.
class SignalReader {
 public:
  using Node = JsonDocument::Node;

  /// What holds a reading, and the message round it. Without `each` they are the same.
  struct Scope {
    Node element;
    Node message;
  };

  /// One entry of `where`.
  struct Test {
    FieldPath path;
    Condition condition;
    bool gives_id;

    /// The value that it judges.
    std::optional<Node> find(Decoding& decoding, Scope scope, KnownId id) const;
  };

  using Visit = std::function<void(Scope, KnownId)>;

  /// The Source must have no fault. `id_field` is as for Decoder.
  SignalReader(std::uint32_t signal, Source source, const std::optional<std::string>& id_field);

  const Source& source() const { return source_; }
  const FieldPath& field() const { return field_path_; }
  std::span<const Test> tests() const { return tests_; }

  /// Whether its first step into a payload could pick an element of an array.
  bool starts_with_index() const;

  /// Adds this signal's readings to the result. `id` is the topic's, if it has one.
  void read(Decoding& decoding, KnownId id) const;

  /// The three stages of read(), each of which calls the next for all that it finds.
  void for_each_element(Decoding& decoding, KnownId id, const Visit& visit) const;
  void read_element(Decoding& decoding, Scope scope, KnownId id) const;
  void read_field(Decoding& decoding, Scope scope, Node field, KnownId id) const;

  /// As Decoder::last_fields.
  std::string survey(const JsonDocument& document) const;

 private:
  static std::optional<Node> look_up(Decoding& decoding, Scope scope, const FieldPath& path,
                                     KnownId id);
  std::string survey_where(const JsonDocument& document, std::span<const Node> elements) const;
  std::span<const FieldPath::Step> first_steps() const;
  bool is_batch(const JsonDocument& document, FieldFinder& finder) const;
  void visit_message(Decoding& decoding, Node message, KnownId id, const Visit& visit) const;
  bool passes(Decoding& decoding, Scope scope, KnownId& id) const;
  bool set_id(Decoding& decoding, KnownId id, Reading& reading) const;
  bool set_stamp(Decoding& decoding, Node stamp, Reading& reading) const;
  bool set_value(Decoding& decoding, Node field, Reading& reading) const;

  std::uint32_t signal_;
  Source source_;
  std::optional<std::string> id_field_;
  FieldPath field_path_;
  FieldPath each_path_;
  FieldPath time_path_;
  FieldPath id_path_;
  std::vector<Test> tests_;
  bool field_has_id_;
};

}  // namespace twind::ingest
