#include "service/files/twin_rewrite.hpp"

#include <gmock/gmock.h>

#include "service/files/toml/toml_file.hpp"
#include "service/files/twin_file.hpp"
#include "sim_core/base/temp_folder.hpp"

namespace twind::service {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

std::string rewritten(const std::string& text, const std::vector<TwinEdit>& edits) {
  return rewrite_twin(text, edits);
}

TEST(TwinRewrite, ChangesNothingButTheNumbers) {
  EXPECT_EQ(rewritten("# Pump\nmodel = 'dc_motor'\n[parameters]  # mine\nR   = 2_000.0 # cold\n"
                      "b = {value=+1e-3,sd=1}\n\n[sensors.speed]\nnoise = 0x10",
                      {{"parameters", "R", "value", 0.5},
                       {"parameters", "b", "value", 2e-5},
                       {"sensors", "speed", "noise", 3}}),
            "# Pump\nmodel = 'dc_motor'\n[parameters]  # mine\nR   = 0.5 # cold\n"
            "b = {value=2e-05,sd=1}\n\n[sensors.speed]\nnoise = 3");
}

TEST(TwinRewrite, AddsKeysInTheStyleOfTheirNeighbours) {
  EXPECT_EQ(rewritten("[states]\na = 1.50 # warm\nb = {}\nc = { sd = 1 }\n\n# Next\n"
                      "[states.d]\nsd = 1\n",
                      {{"states", "a", "drift", 1},
                       {"states", "b", "drift", 2},
                       {"states", "c", "drift", 3},
                       {"states", "d", "drift", 4},
                       {"states", "T[2]", "drift", 5},
                       {"parameters", "R", "value", 6}}),
            "[states]\na = { value = 1.50, drift = 1 } # warm\nb = { drift = 2 }\n"
            "c = { sd = 1, drift = 3 }\n\"T[2]\" = { drift = 5 }\n\n# Next\n"
            "[states.d]\nsd = 1\ndrift = 4\n\n[parameters]\nR = 6\n");
}

TEST(TwinRewrite, EveryStyleReadsBackExactly) {
  const std::vector<TwinEdit> edits{{"states", "a", "value", 0.1 + 0.2, "one"},
                                    {"states", "a", "drift", 1e-60},
                                    {"states", "θ.\"x\"", "value", -1e22, "two"},
                                    {"states", "θ.\"x\"", "sd", 1.0 / 3},
                                    {"states", "new", "drift", 9007199254740994.0}};
  for (const std::string style : {
           "id = 'é'",
           "[states]",
           "states = {}",
           "states.a = 1",
           "states.a.sd = 1\n[sync]",
           "states = { 'é€😀' = 7, a = 1 }",
           "states = { \"é\" = { note = \"€😀}\" }, a.sd = 1, 'θ.\"x\"'.value = 2}",
           "states = { a = { note = '''\n# fit: no\n''' }, 'θ.\"x\"' = 1, z = [\n1] }",
           "states = { a = 1, z = '''é # fit: no\n''' }",
           "[states]\n\t\"a\" . 'value'\t=\t1\n[sync]",
           "[states]\nz = [\n1,\n]\n[sync]",
           "[states.a]\n[sync]",
           "[ states . \"a\" ] # é\nvalue = 1#é",
           "[states.a.deep]\nx = 1",
           "[states.a]\nsd = 1\n[sync]\n[states]\nb = 1",
       }) {
    for (const bool windows : {false, true}) {
      std::string text = windows ? "\xef\xbb\xbf" : "";
      for (const char c : style) text += windows && c == '\n' ? "\r\n" : std::string(1, c);
      if (windows) text += "\r\n";
      SCOPED_TRACE(text);
      std::string result;
      ASSERT_NO_THROW(result = rewritten(text, edits));
      const TomlValue file = parse_toml(result, "twin.toml");
      for (const TwinEdit& edit : edits) {
        EXPECT_EQ(file.at("states").at(edit.name).expanded().at(edit.key).number(), edit.value);
      }
      EXPECT_EQ(std::ranges::count(result, '\r'), windows ? std::ranges::count(result, '\n') : 0);
      EXPECT_EQ(result.find("# fit: no") == result.npos, text.find("# fit: no") == text.npos);
      EXPECT_EQ(rewritten(result, edits), result);
    }
  }
}

TEST(TwinRewrite, ReplacesItsOwnRemarksAndKeepsTheAuthors) {
  const std::string once =
      rewritten("[parameters]\nR = 2 # ohm\n", {{"parameters", "R", "value", 3, "+/- 1\nx = 2"}});
  EXPECT_EQ(once, "[parameters]\nR = 3 # ohm  # fit: +/- 1 x = 2\n");
  EXPECT_EQ(rewritten(once, {{"parameters", "R", "value", 4, "+/- 2"}}),
            "[parameters]\nR = 4 # ohm  # fit: +/- 2\n");
  EXPECT_EQ(rewritten(once, {{"parameters", "R", "value", 4}}), "[parameters]\nR = 4 # ohm\n");
  EXPECT_EQ(rewritten("parameters = { R = 1, L = 2 }", {{"parameters", "R", "value", 3, "+/- 1"},
                                                        {"parameters", "L", "value", 4, "+/- 2"}}),
            "parameters = { R = 3, L = 4 }  # fit: R +/- 1; L +/- 2");
}

TEST(TwinRewrite, AFleetKeepsItsPathsAndHearsOfItsOverrides) {
  const TempFolder folder;
  folder.write("it's \"é\"/lág.toml", "parameters = { k = 1, c = 0 }\nstates.y.rate = 'c - k*y'");
  folder.write("it's \"é\"/twins/list.csv", "id,k\np1,5\np2,\n");
  const std::string text =
      "model = \"../lág.toml\" # é\nassets = '''list.csv'''\ntopic = 'p/{id}'\n"
      "sensors.y.noise = 1\n";
  const std::vector<TwinEdit> edits{{"parameters", "k", "value", 7},
                                    {"parameters", "c", "value", 8}};
  const std::string result = rewrite_twin(text, edits);
  EXPECT_THAT(result, testing::StartsWith(text));
  const auto spec = load_twin(folder.write("it's \"é\"/twins/tuned.toml", result), TwinUse::broker);
  EXPECT_THAT(overridden_edits(spec->assets.at(0), edits),
              ElementsAre(HasSubstr("'p1' its own 'k' of 5")));
  EXPECT_THAT(overridden_edits(spec->assets.at(1), edits), ElementsAre());
}

}  // namespace
}  // namespace twind::service
