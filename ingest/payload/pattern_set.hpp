#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace twind::ingest {

/// Texts that may each hold one {id}, with a number for each. Those with {id} at one distance from
/// both ends share a hash table, so the cost of a search does not grow with their number.
class PatternSet {
 public:
  /// Gives the pattern this number, unless it has one. Returns the one that it has.
  std::uint32_t add(std::string_view pattern, std::uint32_t number);

  /// Calls `found(number, id)` for each pattern that the text fits. The id is the part of the text
  /// that stands for {id}, and empty if the pattern has none.
  template <class Found>
  void find(std::string_view text, const Found& found) const {
    for (const Shape& shape : shapes_) {
      const auto number = shape.find(text);
      if (!number) continue;
      const std::size_t length = shape.has_id ? text.size() - shape.before - shape.after : 0;
      found(*number, text.substr(shape.before, length));
    }
  }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;  // NOLINT(readability-identifier-naming)
  };

  struct Shape {
    bool has_id = false;
    std::size_t before = 0;  ///< The bytes before {id},
    std::size_t after = 0;   ///< and after it.
    std::unordered_map<std::string, std::uint32_t, Hash, std::equal_to<>> numbers{};

    std::optional<std::uint32_t> find(std::string_view text) const;
  };

  std::vector<Shape> shapes_;
};

}  // namespace twind::ingest
