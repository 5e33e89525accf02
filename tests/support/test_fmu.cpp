#include "tests/support/test_fmu.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <vector>

#include <fmt/core.h>
#include <zip.h>

#include "sim_core/base/temp_folder.hpp"

namespace twind {
namespace {

struct Described {
  std::string name;
  int reference = 0;
  std::string kind{};   ///< Attributes of the variable.
  std::string value{};  ///< Those that FMI 2 puts on its type.
  std::string rate_of{};
  std::string type = "Real";
};

using Variables = std::vector<Described>;

bool has(const std::string& token, std::string_view word) {
  return token.find(word) != std::string::npos;
}

Variables variables_of(const std::string& token) {
  const std::string parameter = fmt::format("causality='parameter' variability='{}'",
                                            has(token, "tunable") ? "tunable" : "fixed");
  const std::string input = "causality='input'", output = "causality='output'";
  const std::string exact = "initial='exact'";
  const std::map<std::string, Variables> models{
      {"lag",
       {{"gain", 0, parameter, "start='2' unit='K/V'"},
        {"tau", 1, parameter + " description='Time constant'", "start='5' min='0.1' unit='s'"},
        {"x0", 2, parameter, "start='0' unit='K'"},
        {"u", 3, input, "start='1' unit='V'"},
        {"_D_outputAlias_x", 4, "", "nominal='0' unit='K'"},
        {"der(x)", 6, "", "unit='odd'", "_D_outputAlias_x"},
        {"x", 8, output + " description='Rise'", "unit='K' max='1e60'"},
        {"gap", 9, "", "unit='K' relativeQuantity='true'"}}},
      {"siphon",
       {{"leak", 0, parameter, "start='0.3'"},
        {"high", 1, parameter, "start='1.1'"},
        {"low", 2, parameter, "start='0.9'"},
        {"flow", 3, input, "start='1'"},
        {"level", 4, exact, "start='1'"},
        {"der(level)", 6, "", "", "level"},
        {"volume", 8, output}}},
      {"ball",
       {{"g", 0, parameter, "start='10'"},
        {"e", 1, parameter, "start='0.8'"},
        {"h", 4, exact, "start='5'"},
        {"v", 5, exact, "start='0'"},
        {"der(h)", 6, "", "", "h"},
        {"der(v)", 7, "", "", "v"}}},
      {"sampler",
       {{"period", 0, parameter, "start='0.25'"},
        {"last", 1, parameter, "start='1e9'"},
        {"u", 3, input, "start='1'"},
        {"x", 4, exact, "start='0'"},
        {"der(x)", 6, "", "", "x"},
        {"held", 8, output + " variability='discrete'"}}},
      {"stiction",
       {{"threshold", 0, parameter, "start='0.99'"},
        {"x", 4, exact, "start='0'"},
        {"der(x)", 6, "", "", "x"},
        {"force", 9}}},
      {"pair",
       {{"k", 100, parameter, "start='1 2'"},
        {"x", 104, exact, "start='3 4'"},
        {"der(x)", 106, "", "", "x"}}}};
  Variables all = models.at(token.substr(0, token.find(' ')));
  if (has(token, "counter")) all.push_back({"openings", 20, output, "", "", "Integer"});
  if (has(token, "switched")) all.push_back({"enabled", 21, input, "start='true'", "", "Boolean"});
  return all;
}

std::string description_of(int version, const std::string& token) {
  const Variables all = variables_of(token);
  const auto key_of = [&](const std::string& name) {
    const auto found = std::ranges::find(all, name, &Described::name);
    return version == 2 ? found - all.begin() + 1 : found->reference;
  };
  std::string variables, rates;
  for (const auto& [name, reference, kind, value, rate_of, type] : all) {
    const std::string head = fmt::format("name='{}' valueReference='{}' {}", name, reference, kind);
    const std::string tail =
        value + (rate_of.empty() ? "" : fmt::format(" derivative='{}'", key_of(rate_of)));
    variables +=
        version == 2
            ? fmt::format("<ScalarVariable {}><{} {}/></ScalarVariable>\n", head, type, tail)
            : fmt::format("<{0} {1} {2}>{3}</{0}>\n",
                          type == "Real"      ? "Float64"
                          : type == "Integer" ? "Int32"
                                              : type,
                          head, tail, reference >= 100 ? "<Dimension start='2'/>" : "");
    if (rate_of.empty()) continue;
    rates += version == 2
                 ? fmt::format("<Unknown index='{}'/>", key_of(name))
                 : fmt::format("<ContinuousStateDerivative valueReference='{}'/>", reference);
  }
  for (int i = 0; has(token, "large") && i < 50; ++i) {
    variables += fmt::format(
        fmt::runtime(
            version == 2
                ? "<ScalarVariable name='part.y{}' valueReference='9'><Real/></ScalarVariable>"
                : "<Float64 name='part.y{}' valueReference='{}'/>"),
        i, 1009 + 1000 * i);
  }
  const int indicators = has(token, "siphon") ? 2 : has(token, "ball") || has(token, "stiction");
  for (int i = 0; version == 3 && i < indicators; ++i) {
    variables += fmt::format("<Float64 name='_z{0}' valueReference='{0}'/>\n", 10 + i);
    rates += fmt::format("<EventIndicator valueReference='{}'/>", 10 + i);
  }
  return fmt::format(
      "<?xml version='1.0'?>\n<fmiModelDescription fmiVersion='{0}.0' modelName='Plant' {1}='{2}' "
      "{3}>\n<{4} modelIdentifier='plant' canSerializeFMU{5}tate='{6}' "
      "canBeInstantiatedOnlyOncePerProcess='{7}' needsCompletedIntegratorStep='true' "
      "providesDirectionalDerivative='true'/>\n<DefaultExperiment stepSize='0.5'/>\n"
      "<ModelVariables>\n{8}</ModelVariables>\n<ModelStructure>{9}</ModelStructure>\n"
      "</fmiModelDescription>\n",
      version, version == 2 ? "guid" : "instantiationToken", token,
      version == 2 ? fmt::format("numberOfEventIndicators='{}'", indicators) : "",
      has(token, "co_simulation") ? "CoSimulation" : "ModelExchange", version == 2 ? 's' : 'S',
      has(token, "saves"), has(token, "single"), variables,
      version == 2 ? "<Derivatives>" + rates + (has(token, "twice") ? rates : "") + "</Derivatives>"
                   : rates);
}

}  // namespace

ZipFiles fmu_files(int version, const std::string& token) {
  std::ostringstream binary;
  binary << std::ifstream(TWIND_TEST_FMUS, std::ios::binary).rdbuf();
  const std::string platform = version == 2 ? "linux64" : TWIND_PROCESSOR "-linux";
  return {{"modelDescription.xml", description_of(version, token)},
          {"binaries/" + platform + "/plant.so", binary.str()},
          {"resources/start.txt", "7"}};
}

std::string zipped(const ZipFiles& files) {
  const TempFolder folder;
  zip_t* const zip = zip_open(folder.file("a.zip").c_str(), ZIP_CREATE, nullptr);
  for (const auto& [name, bytes] : files)
    zip_file_add(zip, name.c_str(), zip_source_buffer(zip, bytes.data(), bytes.size(), 0), 0);
  zip_close(zip);
  return folder.read("a.zip");
}

}  // namespace twind
