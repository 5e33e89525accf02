#include "service/plot/seams.hpp"

#include <algorithm>
#include <cmath>

namespace twind::plot {

std::vector<std::vector<Point>> cut_at_seams(std::span<const Point> line, const Wrap& wrap) {
  std::vector<std::vector<Point>> pieces{{{line.front().time, wrap(line.front().value)}}};
  for (std::size_t i = 1; i < line.size(); ++i) {
    const Point &from = line[i - 1], &to = line[i];
    const double turns = wrap.turns(to.value) - wrap.turns(from.value);
    if (turns != 0) {
      const double exit = turns > 0 ? wrap.high() : wrap.low;
      const double entry = turns > 0 ? wrap.low : wrap.high();
      const auto time_after = [&](double travel) {
        const double share = std::clamp(travel / (to.value - from.value), 0.0, 1.0);
        return from.time + from_seconds(share * to_seconds(to.time - from.time));
      };
      const Time leaves = time_after(exit - wrap(from.value));
      const Time returns = time_after(to.value - from.value - (wrap(to.value) - entry));
      pieces.back().push_back({leaves, exit});
      if (std::abs(turns) > 1) pieces.push_back({{leaves, entry}, {returns, exit}});
      pieces.push_back({{returns, entry}});
    }
    pieces.back().push_back({to.time, wrap(to.value)});
  }
  return pieces;
}

// A stretch ends with the first slice whose lower edge is in another turn, and the next starts
// there.
std::vector<BandPiece> band_pieces(std::span<const Bucket> lows, std::span<const Bucket> highs,
                                   const Wrap& wrap) {
  constexpr int kMostCopies = 4;  // A band is at most two turns wide, unless it spins in a slice.
  std::vector<BandPiece> pieces;
  std::size_t first = 0;
  do {
    const double turn = wrap.turns(lows[first].lowest.value);
    double lowest = turn, highest = wrap.turns(highs[first].highest.value);
    std::size_t last = first;
    while (last + 1 < lows.size() && wrap.turns(lows[last].lowest.value) == turn) {
      ++last;
      lowest = std::min(lowest, wrap.turns(lows[last].lowest.value));
      highest = std::max(highest, wrap.turns(highs[last].highest.value));
    }
    for (int copy = 0; copy < kMostCopies && lowest + copy <= highest; ++copy) {
      pieces.push_back({first, last - first + 1, (lowest + copy) * wrap.period});
    }
    first = std::max(last, first + 1);
  } while (first + 1 < lows.size());
  return pieces;
}

}  // namespace twind::plot
