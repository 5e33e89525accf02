#include <gmock/gmock.h>

#include "tests/end_to_end/twind_program.hpp"

namespace twind {
namespace {

TEST(WrapOffline, SimulatePrintsStatesAndOutputsWithinTheirTurns) {
  const TempFolder folder;
  const std::string model = folder.write("vane.toml", R"(
states.a = { value = 300, rate = "50", wrap = 360 }
outputs.signed = { equals = "a", wrap = [-180, 180] }
outputs.travel = "a")");
  const RunResult result =
      run_twind({"simulate", model, "--until", "2", "--every", "1", "--solver", "euler"});
  EXPECT_EQ(result.out, "time,a,signed,travel\n0,300,-60,300\n1,350,-10,350\n2,40,40,400\n");
}

TEST(WrapOffline, EstimateLeavesCellsEmptyUntilTheFirstReadingAndThenWraps) {
  const TempFolder folder;
  folder.write("vane.toml", "inputs.u = 0\nstates.a.rate = 'u'");
  const std::string twin = folder.write(
      "twin.toml",
      "model = 'vane.toml'\nid = 'v'\ninputs.u = {}\nsensors.a = { noise = 1, wrap = 360 }");
  const RunResult result = run_twind({"estimate", twin, "-"}, "time,u,a\n0,0,\n1,0,-90\n");
  EXPECT_EQ(result.out, "id,time,a,a_sd\nv,0,,\nv,1,270,1\n");
}

}  // namespace
}  // namespace twind
