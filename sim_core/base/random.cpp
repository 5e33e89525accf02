#include "sim_core/base/random.hpp"

#include <cmath>

#include "sim_core/base/archive.hpp"

namespace twind {

std::uint64_t stable_hash(std::string_view text) {
  std::uint64_t hash = 0xcbf29ce484222325;  // FNV-1a
  for (const char c : text) hash = (hash ^ static_cast<unsigned char>(c)) * 0x100000001b3;
  return hash;
}

// Marsaglia's polar method. It rejects some points, so it draws from a stream of its own.
double Random::normal() {
  Random points(bits());
  while (true) {
    const double x = points.uniform(-1, 1);
    const double y = points.uniform(-1, 1);
    const double square = x * x + y * y;
    if (square < 1) return x * std::sqrt(-2 * std::log(square) / square);
  }
}

void Random::serialise(Archive& archive) { archive.serialise("splitmix64", state_); }

}  // namespace twind
