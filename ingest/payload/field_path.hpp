#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "ingest/payload/json_document.hpp"
#include "ingest/topics/topic_pattern.hpp"

namespace twind::ingest {

/// A key, or a JSON Pointer (RFC 6901) if it starts with '/'. Each step may hold one {id}.
class FieldPath {
 public:
  struct Step {
    std::string key{};
    std::optional<std::size_t> index{};  ///< Set if the key can also pick an element of an array.
    bool has_id = false;
  };

  /// Why the text is not a path, with the remedy. Empty if it is one.
  static std::optional<std::string> fault(std::string_view text);

  /// The text must have no fault. An empty one has no steps, and leads to where it starts.
  explicit FieldPath(std::string_view text);

  std::span<const Step> steps() const { return steps_; }

 private:
  std::vector<Step> steps_;
};

/// The id of the asset at hand, once some part of a message has given it.
using KnownId = std::optional<std::string_view>;

/// Whether `text` fits a pattern with one {id}. An unknown id is learned; a known one must agree.
bool match_id(std::string_view pattern, std::string_view text, KnownId& id);

/// Follows paths through one document, and counts the work so that a caller can bound it. A wide
/// object or array is indexed at the first step into it, so no step costs more than a few keys.
class FieldFinder {
 public:
  using Node = JsonDocument::Node;
  using Steps = std::span<const FieldPath::Step>;

  explicit FieldFinder(const JsonDocument& document);
  ~FieldFinder();

  /// Where the steps lead, with `id` for {id}. Of two members with one key, the last counts.
  std::optional<Node> find(Node from, Steps steps, KnownId id);

  /// Calls `found(node, id)` for every place the steps lead to: one for each key that fits an {id}
  /// that is still unknown.
  template <class Found>
  void find_all(Node from, Steps steps, KnownId id, const Found& found) {
    std::size_t fixed = 0;
    while (fixed < steps.size() && (id || !steps[fixed].has_id)) ++fixed;
    const auto node = find(from, steps.first(fixed), id);
    if (!node) return;
    if (fixed == steps.size()) return found(*node, id);
    for (Node child = *node + 1; child != document_.after(*node); child = document_.after(child)) {
      ++work_;
      const KnownId captured = capture_id(steps[fixed].key, document_.key(child));
      if (!captured) continue;
      if (const auto end = find(child, steps.subspan(fixed + 1), captured)) found(*end, captured);
    }
  }

  /// Roughly how many nodes have been looked at.
  std::size_t work() const { return work_; }

  /// For a node that the caller has looked at by itself.
  void count_step() { ++work_; }

 private:
  struct Indexes;

  std::optional<Node> take_step(Node from, const FieldPath::Step& step, KnownId id);
  std::optional<Node> take_wide_step(Node from, const FieldPath::Step& step, KnownId id);

  const JsonDocument& document_;
  std::size_t work_ = 0;
  std::unique_ptr<Indexes> indexes_;  ///< Null until one is needed.
};

/// The first few fields under any of these nodes, as a twin file would name them. Safe to log.
std::string list_fields(const JsonDocument& document, std::span<const JsonDocument::Node> nodes);

/// The first few distinct values that `path` leads to from these nodes. Safe to log.
std::string list_values(const JsonDocument& document, std::span<const JsonDocument::Node> nodes,
                        const FieldPath& path);

}  // namespace twind::ingest
