#pragma once

#include <array>
#include <string>
#include <string_view>

#include <fmt/core.h>

#include "ingest/payload/json_document.hpp"

namespace twind::ingest {

/// Fills a JsonDocument anew. After a call that gives false it is empty, and no more may be made.
class DocumentBuilder {
 public:
  explicit DocumentBuilder(JsonDocument& document) : document_(document) {
    document_.entries_.clear();
    document_.characters_.clear();
    document_.error_.clear();
  }

  /// Of the next value.
  bool key(std::string_view text) {
    key_ = store(text);
    return true;
  }

  bool add(JsonDocument::Kind kind, std::string_view text, double number = 0) {
    if (count() == kMaxPayloadValues || document_.characters_.size() > kMostCharacters) {
      return refuse(fmt::format("the payload holds more than {} values", kMaxPayloadValues));
    }
    if (depth_ > 0) ++document_.entries_[open_[depth_ - 1]].number;
    document_.entries_.push_back({number, key_, store(text), count() + 1, kind});
    key_ = {};
    return true;
  }

  /// Adds a node of another document, with all that it holds.
  bool copy(const JsonDocument& from, JsonDocument::Node node) {
    if (!from.is_container(node)) {
      return add(from.kind(node), from.text(node), from.entries_[node].number);
    }
    if (!open(from.kind(node))) return false;
    for (auto child = node + 1; child != from.after(node); child = from.after(child)) {
      if (!key(from.key(child)) || !copy(from, child)) return false;
    }
    return close();
  }

  bool open(JsonDocument::Kind kind) {
    if (depth_ == kMaxPayloadDepth) {
      return refuse(fmt::format("the payload is nested more than {} deep", kMaxPayloadDepth));
    }
    if (!add(kind, "")) return false;
    open_[depth_++] = count() - 1;
    return true;
  }

  bool close() {
    document_.entries_[open_[--depth_]].after = count();
    return true;
  }

  /// Names a part that is left out, unless one is named already.
  void complain(std::string reason) {
    if (document_.error_.empty()) document_.error_ = std::move(reason);
  }

  bool refuse(std::string reason) {
    document_.error_ = std::move(reason);
    document_.entries_.clear();
    return false;
  }

 private:
  // A name that is carried forward is stored each time.
  static constexpr std::size_t kMostCharacters = 16 * kMaxPayloadBytes;

  JsonDocument::Node count() const {
    return static_cast<JsonDocument::Node>(document_.entries_.size());
  }

  JsonDocument::Span store(std::string_view text) {
    const JsonDocument::Span span{static_cast<std::uint32_t>(document_.characters_.size()),
                                  static_cast<std::uint32_t>(text.size())};
    document_.characters_ += text;
    return span;
  }

  JsonDocument& document_;
  JsonDocument::Span key_;
  std::array<JsonDocument::Node, kMaxPayloadDepth> open_{};
  std::size_t depth_ = 0;
};

}  // namespace twind::ingest
