#pragma once

#include <deque>
#include <ranges>
#include <set>
#include <vector>

#include "sim_core/kernel/sample.hpp"

namespace twind {

/// Samples in the order of comes_before(), which may be inserted in any order at a logarithmic
/// cost. Those that belong far from the end wait in a tree until the order is next needed.
/// The oldest may be packed, and are unpacked by whatever needs them.
class Journal {
 public:
  /// Goes after all that tie with it.
  void insert(const Sample& sample);

  /// Whether it has this very sample, leaving aside the first `skipped` that tie with it.
  bool holds(const Sample& sample, std::size_t skipped = 0) const;

  std::size_t size() const { return packed_.count + sorted_.size() + waiting_.size(); }

  /// The stamp of the sample at `index`, before which none waits; kNever past the end.
  Time time_at(std::size_t index) const;

  /// A stamp from which on there are `count` samples, or up to a quarter more. kDawn if there are
  /// hardly more than that in all.
  Time time_of_newest(std::size_t count) const;

  const std::deque<Sample>& samples() const;

  /// Those from `index` on.
  std::ranges::subrange<std::deque<Sample>::const_iterator> from(std::size_t index) const;

  void drop_first(std::size_t count);

  /// Says that the first `count` are unlikely to be needed again.
  void pack_first(std::size_t count);

 private:
  struct InOrder {
    bool operator()(const Sample& a, const Sample& b) const { return comes_before(a, b); }
  };

  struct Packed {
    std::vector<std::uint8_t> bytes;
    std::size_t count = 0;
    Time before{};  ///< What the first stamp is counted from.
    Sample last;
  };

  void merge_waiting() const;
  void unpack_all() const;
  void unpack_for(const Sample& sample) const;

  mutable Packed packed_;  ///< They come before all the others.
  mutable std::deque<Sample> sorted_;
  mutable std::multiset<Sample, InOrder> waiting_;  ///< Each came after its ties in sorted_.
};

}  // namespace twind
