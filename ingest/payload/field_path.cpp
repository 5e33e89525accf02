#include "ingest/payload/field_path.hpp"

#include <algorithm>
#include <charconv>

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <fmt/format.h>

#include "sim_core/base/text.hpp"

namespace twind::ingest {
namespace {

using Kind = JsonDocument::Kind;
using Node = JsonDocument::Node;

// Going through this many members is quicker than indexing them.
constexpr std::size_t kFewMembers = 16;

constexpr std::size_t kMostListed = 24;
constexpr std::size_t kLongestListedKey = 100;

/// The keys along a path, unescaped.
std::vector<std::string> keys_of(std::string_view text) {
  if (text.empty()) return {};
  if (!text.starts_with('/')) return {std::string(text)};
  std::vector<std::string> keys = absl::StrSplit(std::string(text.substr(1)), '/');
  for (std::string& key : keys) absl::StrReplaceAll({{"~1", "/"}, {"~0", "~"}}, &key);
  return keys;
}

std::optional<std::size_t> index_of(std::string_view key) {
  std::size_t index = 0;
  const auto [stop, error] = std::from_chars(key.begin(), key.end(), index);
  const bool padded = key.size() > 1 && key.starts_with('0');
  return error == std::errc() && stop == key.end() && !padded ? std::optional(index) : std::nullopt;
}

/// Keeps one more than are listed, to show that there are more.
void add_new(std::vector<std::string>& items, std::string_view item) {
  if (items.size() <= kMostListed && std::ranges::count(items, item) == 0) items.emplace_back(item);
}

std::string as_list(std::vector<std::string> items) {
  if (items.empty()) return "none";
  for (std::string& item : items) item = in_quotes(item);
  if (items.size() > kMostListed) items.back() = "...";
  return fmt::format("{}", fmt::join(items, ", "));
}

/// Adds the pointers to the values under `node`. The first element of an array stands for them all.
void gather(const JsonDocument& document, Node node, const std::string& path,
            std::vector<std::string>& fields) {
  const Node end = document.after(node);
  if (end == node + 1) return add_new(fields, path);
  if (document.kind(node) == Kind::array) return gather(document, node + 1, path + "/0", fields);
  for (Node child = node + 1; child != end && fields.size() <= kMostListed;
       child = document.after(child)) {
    std::string step(document.key(child).substr(0, kLongestListedKey));
    absl::StrReplaceAll({{"~", "~0"}, {"/", "~1"}}, &step);
    gather(document, child, fmt::format("{}/{}", path, step), fields);
  }
}

}  // namespace

std::optional<std::string> FieldPath::fault(std::string_view text) {
  for (std::size_t i = 0; text.starts_with('/') && i < text.size(); ++i) {
    if (text[i] == '~' && text.substr(i, 2) != "~0" && text.substr(i, 2) != "~1") {
      return fmt::format("the pointer {} has a lone '~'; write ~0 for '~' and ~1 for '/'",
                         in_quotes(text));
    }
  }
  for (const std::string& key : keys_of(text)) {
    if (key.find(kIdMark) != key.rfind(kIdMark)) {
      return fmt::format("{} has {{id}} twice in one key; keep one", in_quotes(text));
    }
  }
  return std::nullopt;
}

FieldPath::FieldPath(std::string_view text) {
  for (const std::string& key : keys_of(text)) steps_.push_back({key, index_of(key), has_id(key)});
}

bool match_id(std::string_view pattern, std::string_view text, KnownId& id) {
  const KnownId captured = capture_id(pattern, text);
  if (!captured || (id && id != captured)) return false;
  id = captured;
  return true;
}

struct FieldFinder::Indexes {
  using Members = absl::flat_hash_map<std::string_view, Node>;

  absl::flat_hash_map<Node, Members> objects;
  absl::flat_hash_map<Node, std::vector<Node>> arrays;
};

FieldFinder::FieldFinder(const JsonDocument& document) : document_(document) {}

FieldFinder::~FieldFinder() = default;

std::optional<Node> FieldFinder::find(Node from, Steps steps, KnownId id) {
  ++work_;
  for (const FieldPath::Step& step : steps) {
    const auto next = take_step(from, step, id);
    if (!next) return std::nullopt;
    from = *next;
  }
  return from;
}

std::optional<Node> FieldFinder::take_step(Node from, const FieldPath::Step& step, KnownId id) {
  const bool array = document_.kind(from) == Kind::array;
  if ((array && !step.index) || (step.has_id && !id)) return std::nullopt;
  if (document_.size(from) > kFewMembers) return take_wide_step(from, step, id);
  std::optional<Node> found;
  std::size_t place = 0;
  for (Node child = from + 1; child != document_.after(from); child = document_.after(child)) {
    ++work_;
    if (array) {
      if (place++ == step.index) return child;
    } else if (const std::string_view key = document_.key(child);
               step.has_id ? capture_id(step.key, key) == id : key == step.key) {
      found = child;
    }
  }
  return found;
}

std::optional<Node> FieldFinder::take_wide_step(Node from, const FieldPath::Step& step,
                                                KnownId id) {
  if (!indexes_) indexes_ = std::make_unique<Indexes>();
  const auto add_all = [&](auto& index, const auto& add) {
    index.reserve(document_.size(from));
    work_ += document_.size(from);
    for (Node child = from + 1; child != document_.after(from); child = document_.after(child)) {
      add(child);
    }
  };
  ++work_;
  if (document_.kind(from) == Kind::array) {
    std::vector<Node>& elements = indexes_->arrays[from];
    if (elements.empty()) add_all(elements, [&](Node child) { elements.push_back(child); });
    return *step.index < elements.size() ? std::optional(elements[*step.index]) : std::nullopt;
  }
  if (step.has_id && id->empty()) return std::nullopt;
  Indexes::Members& members = indexes_->objects[from];
  if (members.empty()) add_all(members, [&](Node child) { members[document_.key(child)] = child; });
  const std::string filled = step.has_id ? fill_id(step.key, *id) : "";
  const auto found = members.find(std::string_view(step.has_id ? filled : step.key));
  return found == members.end() ? std::nullopt : std::optional(found->second);
}

std::string list_fields(const JsonDocument& document, std::span<const Node> nodes) {
  if (!nodes.empty() && !document.is_container(nodes.front())) return "none, only a bare value";
  std::vector<std::string> fields;
  for (const Node node : nodes) {
    if (document.after(node) != node + 1) gather(document, node, "", fields);
  }
  for (std::string& field : fields) {
    const bool plain_key = field.size() > 1 && field.find_first_of("/~", 1) == std::string::npos;
    if (plain_key) field.erase(0, 1);
  }
  return as_list(std::move(fields));
}

std::string list_values(const JsonDocument& document, std::span<const Node> nodes,
                        const FieldPath& path) {
  std::vector<std::string> values;
  for (const Node node : nodes) {
    const auto value = FieldFinder(document).find(node, path.steps(), "");
    if (value && !document.is_container(*value)) add_new(values, document.text(*value));
  }
  return as_list(std::move(values));
}

}  // namespace twind::ingest
