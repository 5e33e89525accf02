#include "service/store/reshard.hpp"

#include <memory>

#include <fmt/core.h>

#include "service/fleet/shard.hpp"
#include "sim_core/base/input_error.hpp"
#include "tools/cli/commands/commands.hpp"
#include "tools/cli/logging.hpp"

namespace twind::tools {
namespace {

struct ReshardOptions {
  std::vector<std::string> stores{};
  int shards = 0;
};

int move_twins(const ReshardOptions& options) {
  if (options.shards < 1) {
    throw InputError({"--shards"},
                     fmt::format("{} cannot be used; give 1 or more", options.shards));
  }
  const auto shards = static_cast<std::uint32_t>(options.shards);
  const std::vector<service::StoreMoves> moves = service::reshard(options.stores, shards);
  for (std::uint32_t i = 0; i < moves.size(); ++i) {
    fmt::print("{}: {}; twins: {}, came: {}, left: {}\n", options.stores[i],
               i < shards ? "shard " + service::Shard{i, shards}.text() : "no longer needed",
               moves[i].held, moves[i].came, moves[i].left);
    if (moves[i].doubles == 0) continue;
    tell_warning(
        fmt::format("{}: {} of the twins that came were here too; each goes on from the "
                    "store that it left, unless it had been dormant there and is newer here",
                    options.stores[i], moves[i].doubles));
  }
  return 0;
}

}  // namespace

Command reshard_command() {
  const auto options = std::make_shared<ReshardOptions>();
  return {
      .name = "reshard",
      .summary = "Move twins among the stores of stopped shards, to suit a new number of them",
      .example = "twind reshard --shards 3 pumps-0.db pumps-1.db pumps-2.db",
      .flags = {{"STORE", &options->stores, "The store of each shard, old or new, from shard 0 on",
                 true},
                {"--shards N", &options->shards, "How many shards there are to be", true}},
      .run = [options] { return move_twins(*options); },
  };
}

}  // namespace twind::tools
