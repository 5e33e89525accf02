// Switches that the states set off, against the solutions that Filippov's convention gives.

#include <cmath>
#include <numbers>

#include <fmt/core.h>

#include "sim_core/dynamics/solvers/rodas4.hpp"
#include "tests/sim_core/dynamics/journey.hpp"

namespace twind {
namespace {

using namespace std::chrono_literals;

TEST(DryFriction, SticksExactlyHoweverItIsWritten) {
  for (const char* friction :
       {"2*sign(v)", "if(v > 0, 2, -2)", "2*(v > 0) - 2*(0 > v)", "2*v/abs(v)",
        "sign(v) - sign(-3*v)", "if(v == 0 and abs(push) < 2, push, 2*sign(v))"}) {
    SCOPED_TRACE(friction);
    Journey block(
        fmt::format("inputs.push = 1\nstates.x.rate = 'v'\n"
                    "states.v = {{ value = 3, rate = 'push - ({})' }}",
                    friction));
    EXPECT_EQ(block.at(1h, "v"), 0);
    EXPECT_NEAR(block.at(1000h, "x"), 4.5, 1e-7);
    EXPECT_LT(block.trials(), 40);
    block.context.values[0] = -3;
    EXPECT_NEAR(block.at(1000h + 10s, "v"), -10, 1e-6);
  }
}

TEST(DryFriction, BreaksAwayWhenThePushExceedsIt) {
  Journey block("states.v.rate = 't/100 - 2*sign(v)'\noutputs.friction = '2*sign(v)'");
  EXPECT_EQ(block.at(150s, "v"), 0);
  EXPECT_NEAR(block.at(150s, "friction"), 1.5, 1e-12);
  EXPECT_NEAR(block.at(300s, "v"), 50, 1e-6);
  EXPECT_LT(block.trials(), 60);
}

TEST(DryFriction, CanBeStrongerAtRest) {
  Journey block("states.v = { value = 5, rate = 'if(v == 0 and t < 100, 0, -1.5 - sign(v))' }");
  EXPECT_EQ(block.at(99s, "v"), 0);
  EXPECT_NEAR(block.at(110s, "v"), -5, 1e-6);
}

// Each half swing of a spring loses twice the friction, until that holds it.
TEST(DryFriction, StopsASpringAfterItsLastSwing) {
  Journey spring("states.x = { value = 10.5, rate = 'v' }\nstates.v.rate = '-x - sign(v)'");
  EXPECT_NEAR(spring.at(1h, "x"), -0.5, 1e-6);
  EXPECT_EQ(spring.at(2h, "v"), 0);
}

TEST(DryFriction, LocksAClutchAndThenBothShafts) {
  Journey shafts(R"toml(
    states.a = { value = 9, rate = "-4*sign(a - b)" }
    states.b = { rate = "(4*sign(a - b) - sign(b)) / 2" })toml");
  for (const char* shaft : {"a", "b"}) EXPECT_NEAR(shafts.at(6s, shaft), 1, 1e-7);
  for (const char* shaft : {"a", "b"}) EXPECT_NEAR(shafts.at(24h, shaft), 0, 1e-9);
  EXPECT_LT(shafts.trials(), 60);
}

TEST(Relay, HoldsItsSetPointWithTheMeanPower) {
  Journey heater(R"toml(outputs.power = "if(T < 60, 0.1, 0)"
    states.T = { value = 20, rate = "power - (T - 20)/1000" }
    states.used = { rate = "power" })toml");
  const double used = heater.at(1h, "used");
  const std::int64_t before = heater.trials();
  EXPECT_NEAR(heater.at(2h, "T"), 60, 1e-9);
  EXPECT_NEAR(heater.at(2h, "power"), 0.04, 1e-12);
  EXPECT_NEAR(heater.at(2h, "used") - used, 0.04 * 3600, 1e-6);
  EXPECT_LT(heater.trials() - before, 5);
}

TEST(Relay, FollowsAMovingSetPointAtTheCostOfAnOrdinaryModel) {
  Journey relay("states.T = { value = 60, rate = 'if(T < 60 + sin(t/100), 1, 0) - T/200' }");
  Journey plain("states.T = { value = 60, rate = 'cos(t/100)/100' }");
  EXPECT_NEAR(relay.at(2h, "T"), 60 + std::sin(72), 1e-5);
  ASSERT_EQ(plain.run_to(2h), "");
  EXPECT_LT(relay.trials(), 2 * plain.trials());
}

TEST(Relay, HasToClimbToASetPointThatJumps) {
  Journey relay("states.T = { value = 18, rate = '(T < if(t > 10, 30, 16)) - 0.1' }");
  EXPECT_NEAR(relay.at(20s, "T"), 26, 1e-7);
}

TEST(Switch, IsFoundAtEachOfManyCrossings) {
  Journey cam("states.x.rate = '1'\nstates.y.rate = 'sin(x) > 0.5'");
  EXPECT_NEAR(cam.at(from_seconds(2000 * std::numbers::pi), "y"), 2000 * std::numbers::pi / 3,
              1e-4);
}

TEST(Switch, AndATableSeeAnAngleWithinItsTurn) {
  Journey cam(R"toml(tables.lift = { x = [0, 180, 360], y = [0, 2, 0] }
    states.angle = { rate = "36", wrap = 360 }
    states.open = { rate = "abs(angle - 45) < 9" }
    states.late = { rate = "angle > 359" }
    states.lifted = { rate = "lift(angle)" }
    states.turns = 0
    events.top = { when = "angle > 180", set = { turns = "turns + 1" } })toml");
  EXPECT_NEAR(cam.at(201s, "open"), 10, 1e-6);
  EXPECT_NEAR(cam.at(201s, "late"), 20.0 / 36, 1e-6);
  EXPECT_NEAR(cam.at(201s, "lifted"), 200.2, 1e-4);
  EXPECT_EQ(cam.at(201s, "turns"), 20);
}

TEST(Switch, WithinAnothersConditionIsSlidAlong) {
  Journey nested("states.x = { value = 1, rate = 'if(x + sign(x) > 0.5, -1, 1)' }");
  EXPECT_EQ(nested.at(1h, "x"), 0);
  EXPECT_LT(nested.trials(), 40);
  // x is dragged along by z until the outer condition fails, at t = 0.6.
  for (const char* inner : {">", ">="}) {
    Journey dragged(
        fmt::format("states.x = {{ value = 0.1, rate = '(z {} x) - x > t' }}\n"
                    "states.z = {{ value = 0.04, rate = '0.6' }}",
                    inner));
    EXPECT_NEAR(dragged.at(10s, "x"), 0.4, 1e-7) << inner;
  }
}

TEST(Relay, ComesToRestThroughASensorsLag) {
  Journey heater(R"toml(outputs.power = "if(probe < 200, 40, 0)"
    states.block = { value = 20, rate = "(power - 0.15*(block - 20)) / 12" }
    states.probe = { value = 20, rate = "(block - probe) / 4" })toml");
  EXPECT_NEAR(heater.at(1h, "probe"), 200, 1e-6);
  const std::int64_t before = heater.trials();
  EXPECT_NEAR(heater.at(100h, "power"), 27, 1e-5);
  EXPECT_LT(heater.trials() - before, 10);
}

TEST(Relay, KeepsASwingThatDoesNotDieOut) {
  Journey swing("states.x = { value = 2, rate = 'v' }\nstates.v.rate = '-sign(x)'");
  EXPECT_NEAR(swing.at(800s, "x"), 2, 1e-5);
}

TEST(Relay, InEachOfManyRoomsHoldsItsOwn) {
  std::string text;
  for (int i = 0; i < 50; ++i) {
    text += fmt::format("states.T{0}.rate = '(T{0} < 20 + {0}/100) + (T{1} - 2*T{0})/100'\n", i,
                        (i + 1) % 50);
  }
  Journey house(text);
  EXPECT_NEAR(house.at(24h, "T37"), 20.37, 1e-9);
  EXPECT_LT(house.trials(), 400);
}

TEST(FloatValve, PassesWhatIsDrawn) {
  Journey tank(R"toml(outputs.in = "if(level < 2, 0.01, 0)"
    states.level = { min = 0, rate = "in - 0.002*sqrt(level)" })toml");
  EXPECT_NEAR(tank.at(24h, "level"), 2, 1e-9);
  EXPECT_NEAR(tank.at(24h, "in"), 0.002 * std::sqrt(2), 1e-12);
  EXPECT_LT(tank.trials(), 500);
}

TEST(FloatValve, OnAnEmptyTankDeliversOnlyWhatComesIn) {
  Journey tank(R"toml(outputs.out = "if(level > 0, 3, 0)"
    states.level = { value = 10, min = 0, rate = "1 - out" }
    states.delivered = { rate = "out" })toml");
  EXPECT_EQ(tank.at(6s, "level"), 0);
  const std::int64_t before = tank.trials();
  EXPECT_NEAR(tank.at(1h, "delivered"), 3610, 1e-6);
  EXPECT_LT(tank.trials() - before, 10);
}

TEST(Switch, GuardsTheBranchThatWouldFail) {
  Journey journey("states.x = { value = 4, rate = '-1' }\nstates.y.rate = 'if(x > 0, sqrt(x), 0)'");
  EXPECT_NEAR(journey.at(1h, "y"), 16.0 / 3, 1e-6);
}

TEST(Switch, SlidesInOneLaneWithoutTouchingAnother) {
  const Journey journey("states.v.rate = '0.5 - sign(v) - v'\nstates.x.rate = 'v'");
  Rodas4<4> block(*journey.compiled);
  Rodas4<1> alone(*journey.compiled);
  const std::array speeds{0.0, 1.0, -1e-12, -2.0};
  for (std::size_t lane = 0; lane < 4; ++lane) block.load(lane, {{}, {}, {speeds[lane], 0}});
  block.linearise();
  block.attempt({10ms, 10ms, 10ms, 10ms});
  for (std::size_t lane = 0; lane < 4; ++lane) {
    alone.load(0, {{}, {}, {speeds[lane], 0}});
    alone.linearise();
    alone.attempt({10ms});
    EXPECT_EQ(block.result(lane, 0), alone.result(0, 0));
    EXPECT_EQ(block.result(lane, 0) == 0, lane % 2 == 0);
  }
}

}  // namespace
}  // namespace twind
