#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "ingest/payload/pattern_set.hpp"

namespace twind::ingest {

/// Narrows many topic patterns down to those that a topic may match, level by level as a broker
/// does, at a cost that does not grow with their number.
class TopicTree {
 public:
  /// The pattern is the text of a TopicPattern. Numbers must not fall; several may share one.
  void add(std::string_view pattern, std::uint32_t number);

  /// The numbers of all that match, rising, and perhaps of a few more. They last until the next
  /// call, so a tree belongs to one thread.
  std::span<const std::uint32_t> candidates(std::string_view topic) const;

 private:
  struct Branch {
    PatternSet named{};                   ///< The branches for the next level,
    std::uint32_t any = 0;                ///< and the one for '+', if that is not 0.
    std::vector<std::uint32_t> ending{};  ///< The patterns that end here,
    std::vector<std::uint32_t> open{};    ///< and those that go on with '#'.
  };

  std::vector<Branch> branches_{1};
  std::vector<std::uint32_t> all_;
  mutable std::vector<std::uint32_t> reached_, next_, found_;
};

}  // namespace twind::ingest
