#include "estimation/advice/pattern_search.hpp"

#include <algorithm>
#include <set>
#include <utility>

namespace twind::estimation {
namespace {

class PatternMoves {
 public:
  PatternMoves(const PatternSearch& search, Decisions& point, double step)
      : search_(search), point_(point), step_(step), visited_{point} {}

  bool try_singles() {
    bool gained = false;
    for (const std::size_t i : search_.free) {
      gained = attempt(moved(point_, i, -1)) || attempt(moved(point_, i, 1)) || gained;
    }
    return gained;
  }

  /// Neighbours first. The times of one choice trade with each other; two choices may go together.
  bool try_pairs() {
    const std::span<const std::size_t> free = search_.free;
    bool gained = false;
    for (std::size_t apart = 1; apart < free.size() && !gained && search_.may_go_on(); ++apart) {
      for (std::size_t at = 0; at + apart < free.size(); ++at) {
        const std::size_t i = free[at], j = free[at + apart];
        for (const double side : {-1.0, 1.0}) {
          gained = attempt_pair(i, side, j, -side) || gained;
          if (!search_.space.share_a_choice(i, j))
            gained = attempt_pair(i, side, j, side) || gained;
        }
      }
    }
    return gained;
  }

 private:
  Decisions moved(Decisions point, std::size_t i, double side) const {
    const auto levels = static_cast<double>(search_.space.levels(i));
    const double step = levels > 1 ? std::max(step_, 1 / (levels - 1)) : step_;
    point[i] = std::clamp(point[i] + side * step, 0.0, 1.0);
    return point;
  }

  bool attempt_pair(std::size_t i, double side, std::size_t j, double other_side) {
    const Decisions both = moved(moved(point_, i, side), j, other_side);
    return both[i] != point_[i] && both[j] != point_[j] && attempt(both);
  }

  bool attempt(const Decisions& wanted) {
    if (wanted == point_ || !search_.may_go_on()) return false;
    Decisions candidate = search_.space.snapped(wanted);
    if (visited_.contains(candidate) || !search_.improves(candidate)) return false;
    visited_.insert(candidate);
    point_ = std::move(candidate);
    return true;
  }

  const PatternSearch& search_;
  Decisions& point_;
  double step_;
  std::set<Decisions> visited_;  ///< Scores that are nearly alike may beat each other in a ring.
};

}  // namespace

Decisions PatternSearch::from(Decisions point) const {
  const auto has_finer_moves = [&](double step) {
    return std::ranges::any_of(free, [&](std::size_t i) {
      return space.levels(i) == 0 || step * static_cast<double>(space.levels(i) - 1) > 1;
    });
  };
  for (int halvings = 0; may_go_on(); ++halvings) {
    const double step = first_step / (1 << halvings);
    PatternMoves moves(*this, point, step);
    while (moves.try_singles() || moves.try_pairs()) continue;
    if (step <= last_step || !has_finer_moves(step)) break;
  }
  return point;
}

}  // namespace twind::estimation
