// What an FMU's file gives, and what is said of a bad one.

#include <cstdlib>

#include <sys/stat.h>

#include "tests/sim_core/fmi/fmu_fixture.hpp"

namespace twind::fmi {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class FmuPackage : public BothVersions {
 protected:
  // NOLINTBEGIN(concurrency-mt-unsafe)
  FmuPackage() {
    std::filesystem::create_directory(temporary_);
    setenv("TMPDIR", temporary_.c_str(), 1);
  }
  ~FmuPackage() override { setenv("TMPDIR", outer_.path().parent_path().c_str(), 1); }
  // NOLINTEND(concurrency-mt-unsafe)

  static std::string refusal(const std::string& bytes) {
    try {
      load_bytes(bytes);
    } catch (const InputError& error) {
      return error.what();
    }
    return "it was taken";
  }

  static std::string refusal_with(const std::string& from, const std::string& to) {
    ZipFiles files = fmu_files(GetParam(), "lag");
    std::string& xml = files["modelDescription.xml"];
    xml.replace(xml.find(from), from.size(), to);
    return refusal(zipped(files));
  }

  TempFolder outer_;
  std::filesystem::path temporary_ = outer_.path() / "50% of a b";
};
INSTANTIATE_TEST_SUITE_P(Fmi, FmuPackage, testing::Values(2, 3));

TEST_P(FmuPackage, VariablesKeepTheirNamesUnitsBoundsAndDescriptions) {
  load("lag");
  EXPECT_THAT(model->names(), ElementsAre("gain", "tau", "x0", "u", "x", "gap"));
  const Variable &tau = model->variable(1), &x = model->variable(4);
  EXPECT_EQ(std::tie(tau.role, tau.unit, tau.value, tau.min, tau.description),
            std::tuple(Role::parameter, "s", 5, 0.1, "Time constant"));
  EXPECT_EQ(std::tie(x.role, x.unit, x.max, x.description),
            std::tuple(Role::state, "K", HUGE_VAL, "Rise"));
  EXPECT_EQ(model->variable(5).role, Role::output);
  EXPECT_EQ(model->variable(5).unit, "delta_K");
  EXPECT_THAT(model->notes(), ElementsAre(HasSubstr("'odd'")));
}

TEST_P(FmuPackage, OfALargeModelOnlyTheLocalsThatAreNamedAreTaken) {
  const auto large = load_bytes(test_fmu(GetParam(), "lag large"), "part.y12_sd > 3\nder(x)");
  EXPECT_THAT(large->names(), ElementsAre("gain", "tau", "x0", "u", "x", "der(x)", "part.y12"));
}

TEST_P(FmuPackage, ResourcesAreFoundUnderAnOddPathAndAllIsRemoved) {
  load("lag resource");
  EXPECT_EQ(read(start(), "x"), 7);
  EXPECT_FALSE(std::filesystem::is_empty(temporary_));
  model = nullptr;
  dynamics = nullptr;
  EXPECT_TRUE(std::filesystem::is_empty(temporary_));
}

TEST_P(FmuPackage, WhatAKilledProcessLeftIsRemovedAndNothingElse) {
  load("lag");
  for (const char* name : {"twind-fmu-abcdef", "twind-fmu-backup"})
    std::filesystem::create_directories(temporary_ / name / "inner");
  chmod((temporary_ / "twind-fmu-abcdef").c_str(), S_IRWXU | S_ISVTX);
  load_bytes(test_fmu(GetParam(), "ball"));
  EXPECT_FALSE(std::filesystem::exists(temporary_ / "twind-fmu-abcdef"));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(temporary_), {}), 2);
}

TEST_P(FmuPackage, ABadArchiveGetsOneMessageAndLeavesNothing) {
  const std::string whole = test_fmu(GetParam(), "lag");
  EXPECT_THAT(refusal("not a zip"), HasSubstr("plant.fmu: cannot be read as an FMU"));
  EXPECT_THAT(refusal(whole.substr(0, whole.size() / 2)), HasSubstr("cannot be read as an FMU"));
  std::string damaged = whole;
  damaged[damaged.size() / 3] ^= 0x55;
  EXPECT_THAT(refusal(damaged), HasSubstr("'plant.so' cannot be unpacked"));
  EXPECT_THAT(refusal(zipped({{"a.txt", "a"}})), HasSubstr("no modelDescription.xml"));
  for (const char* path : {"resources/../../out.txt", "/out.txt", "..\\out.txt"})
    EXPECT_THAT(refusal(zipped({{path, "a"}})), HasSubstr("leads out of its folder"));
  EXPECT_TRUE(std::filesystem::is_empty(temporary_));
}

TEST_P(FmuPackage, AMissingOrForeignBinaryIsNamed) {
  ZipFiles files = fmu_files(GetParam(), "lag");
  files.begin()->second = "MZ";
  EXPECT_THAT(refusal(zipped(files)), HasSubstr("has a binary that cannot be loaded"));
  files.erase(files.begin());
  files["binaries/win64/plant.dll"] = "MZ";
  EXPECT_THAT(refusal(zipped(files)), testing::ContainsRegex("no binary for Linux.*'win64'"));
}

TEST_P(FmuPackage, ABadDescriptionIsNamed) {
  EXPECT_THAT(refusal_with("</ModelVariables>", ""), HasSubstr("cannot be read"));
  EXPECT_THAT(refusal_with("fmiVersion='", "fmiVersion='1."), HasSubstr("as FMI 2 or 3"));
  EXPECT_THAT(refusal_with("<ModelExchange", "<Other"), HasSubstr("for Model Exchange"));
  EXPECT_THAT(refusal_with("start='5'", "start='5,0'"), HasSubstr("'5,0', which is not a number"));
  EXPECT_THAT(refusal_with("derivative='", "derivative='9"), HasSubstr("which it lacks"));
}

TEST_P(FmuPackage, AnFmuThatFailsOrCrashesAtItsStartIsRefused) {
  EXPECT_THAT(refusal(test_fmu(GetParam(), "lag start_fails")),
              HasSubstr("ExitInitializationMode: no licence was found"));
  EXPECT_THAT(refusal(test_fmu(GetParam(), "lag start_crashes")), HasSubstr("crashes"));
}

}  // namespace
}  // namespace twind::fmi
