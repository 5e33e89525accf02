// Only an optimised build has loops that the compiler has vectorised.

#include <gtest/gtest.h>

#include "estimation/kalman/transition.hpp"
#include "service/files/models/model_file.hpp"
#include "sim_core/base/random.hpp"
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

TEST(Transition, GivesTheSameBitsAtEveryWidthAndWhateverItWasAskedBefore) {
  using estimation::Transition;
  Random random(1);
  const auto draw = [&](std::size_t count, double least) {
    std::vector<double> values(count);
    for (double& value : values) value = random.uniform(0, 1) < 0.6 ? 0 : random.uniform(least, 1);
    return values;
  };
  for (std::size_t size = 1; size <= 35; ++size) {
    for (const std::size_t rows : {size / 3, size - 1, size}) {
      const auto mixing = draw(size % 2 * rows * rows, -1), jacobian = draw(rows * size, -1);
      const auto drift = draw(size, 0), decay = draw(size, 0), start = draw(size * size, -1);
      const auto carried = [&](Transition& transition) {
        transition.compute({jacobian, drift, decay}, 3);
        std::vector<double> result = start;
        transition.apply(result);
        transition.carry_vectors(result);
        return result;
      };
      Transition plain(mixing, Vectors::plain);
      const std::vector<double> expected = carried(plain);
      for (const Vectors vectors : {std::min(widest_vectors(), Vectors::avx2), widest_vectors()}) {
        Transition used(mixing, vectors);
        used.compute({draw(rows * (size + 1), -1), draw(size + 1, 0)}, 3);
        EXPECT_EQ(carried(used), expected) << rows << " rates of " << size;
        used.compute({jacobian, drift}, 3);
        EXPECT_EQ(carried(used), expected) << rows << " rates of " << size;
        used.compute({jacobian, draw(size, 0), decay}, 3);
        EXPECT_EQ(carried(used), expected) << rows << " rates of " << size;
      }
    }
  }
}

}  // namespace

}  // namespace twind
