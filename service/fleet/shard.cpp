#include "service/fleet/shard.hpp"

#include <absl/strings/numbers.h>
#include <fmt/core.h>

#include "sim_core/base/input_error.hpp"
#include "sim_core/base/random.hpp"
#include "sim_core/base/text.hpp"

namespace twind::service {

Shard Shard::parse(std::string_view text) {
  Shard shard;
  const std::size_t slash = text.find('/');
  const bool numbers = slash != std::string_view::npos &&
                       absl::SimpleAtoi(std::string(text.substr(0, slash)), &shard.index) &&
                       absl::SimpleAtoi(std::string(text.substr(slash + 1)), &shard.count);
  if (numbers && shard.index < shard.count && shard.count <= kMost) return shard;
  throw InputError({"--shard"},
                   fmt::format("{} cannot be used; write I/N for shard I of N, counting from 0, "
                               "such as 0/2 and 1/2, with N at most {}",
                               in_quotes(text), kMost));
}

// Jump consistent hashing. As shards are added one by one, an id moves to the n-th with chance 1/n.
// Its own random stream says which is the next that it moves to, so this takes log(count) steps.
Shard Shard::owner_of(std::string_view id, std::uint32_t count) {
  Random random(stable_hash(id));
  std::uint32_t owner = 0;
  for (double next = 0; next < count; next = (owner + 1) / random.uniform()) {
    owner = static_cast<std::uint32_t>(next);
  }
  return {owner, count};
}

std::string Shard::text() const { return fmt::format("{}/{}", index, count); }

}  // namespace twind::service
