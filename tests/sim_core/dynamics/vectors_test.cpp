// Only an optimised build has loops that the compiler has vectorised.

#include <gtest/gtest.h>

#include "service/files/model_file.hpp"
#include "sim_core/dynamics/solvers/block.hpp"

namespace twind {

namespace {

using namespace std::chrono_literals;

TEST(Forecast, EveryWidthOfVectorGivesTheSameBits) {
  const CompiledModel compiled(service::load_model("pendulum")->equations());
  const auto step = [&](Vectors vectors) {
    Block block = make_block(compiled, vectors);
    BlockLengths lengths;
    Context context{.start = {}, .time = {}, .values = compiled.model().default_values()};
    for (std::size_t lane = 0; lane < kBlockLanes; ++lane) {
      context.values.back() += 0.1;
      block.load(lane, context);
      lengths[lane] = 7ms * (lane + 1);
    }
    linearise(block, vectors);
    attempt(block, lengths, vectors);
    return std::vector(block.registers().begin(), block.registers().end());
  };
  EXPECT_EQ(step(widest_vectors()), step(Vectors::plain));
  EXPECT_EQ(step(std::min(widest_vectors(), Vectors::avx2)), step(Vectors::plain));
}

}  // namespace

}  // namespace twind
