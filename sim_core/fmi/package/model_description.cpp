#include "sim_core/fmi/package/model_description.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <fmt/core.h>
#include <pugixml.hpp>

#include "sim_core/base/text.hpp"
#include "sim_core/units/unit.hpp"

namespace twind::fmi {
namespace {

using Xml = pugi::xml_node;

// Exporters write "no bound" as a huge number.
constexpr double kNoBound = 1e59;

template <class Enum, std::size_t Size>
std::optional<Enum> enumerator(const std::array<const char*, Size>& words, std::string_view word) {
  const auto* const found = std::ranges::find(words, word);
  if (found == words.end()) return std::nullopt;
  return static_cast<Enum>(found - words.begin());
}

std::optional<Type> type_named(std::string_view name, int version) {
  if (name == "Real") return Type::float64;
  if (name == "Integer") return Type::int32;
  if (name == "Enumeration") return version == 2 ? Type::int32 : Type::int64;
  return enumerator<Type>(std::array{"Float64", "Float32", "Int8", "UInt8", "Int16", "UInt16",
                                     "Int32", "UInt32", "Int64", "UInt64", "Boolean"},
                          name);
}

bool is_unit(const std::string& text) {
  try {
    parse_unit(text, {});
    return true;
  } catch (const InputError&) {
    return false;
  }
}

bool is_temperature(const std::string& unit) { return !unit.empty() && is_unit("delta_" + unit); }

class DescriptionReader {
 public:
  DescriptionReader(Xml root, Place place) : root_(root), place_(std::move(place)) {}

  ModelDescription read() {
    read_header();
    for (const Xml type : root_.child("TypeDefinitions").children()) {
      types_[type.attribute("name").value()] = is_2() ? type.first_child() : type;
    }
    for (const Xml unit : root_.child("UnitDefinitions").children("Unit")) {
      base_units_[unit.attribute("name").value()] = unit.child("BaseUnit");
    }
    std::uint64_t position = 0;
    for (const Xml variable : root_.child("ModelVariables").children()) {
      entries_[is_2() ? ++position : variable.attribute("valueReference").as_ullong()] = {variable};
    }
    position = 0;
    for (const Xml variable : root_.child("ModelVariables").children()) {
      read_variable(entry(is_2() ? ++position : variable.attribute("valueReference").as_ullong()));
    }
    read_structure();
    return std::move(result_);
  }

 private:
  /// A variable as it is written, and the scalars that it has become.
  struct Written {
    Xml node;
    std::size_t first = 0, length = 0;
  };

  bool is_2() const { return result_.version == 2; }
  Xml typed(Xml variable) const { return is_2() ? variable.first_child() : variable; }

  [[noreturn]] void refuse(std::string_view complaint) const {
    throw InputError(place_, complaint);
  }

  Written& entry(std::uint64_t key) {
    const auto found = entries_.find(key);
    if (found != entries_.end()) return found->second;
    refuse(fmt::format("its model description names the variable {}, which it lacks", key));
  }

  std::vector<double> numbers(pugi::xml_attribute list) const {
    std::vector<double> values;
    for (const auto word : absl::StrSplit(list.value(), ' ', absl::SkipWhitespace())) {
      double& value = values.emplace_back(word == "true" ? 1 : 0);
      if (word == "true" || word == "false" || absl::SimpleAtod(word, &value)) continue;
      refuse(fmt::format("its model description has {}={}, which is not a number", list.name(),
                         in_quotes(list.value())));
    }
    return values;
  }

  void read_header() {
    const std::string_view version = root_.attribute("fmiVersion").value();
    if (!version.starts_with("2.") && !version.starts_with("3."))
      refuse(fmt::format("is of FMI version {}; export it as FMI 2 or 3", in_quotes(version)));
    result_.version = version.front() - '0';
    result_.name = root_.attribute("modelName").value();
    result_.description = root_.attribute("description").value();
    result_.token = root_.attribute(is_2() ? "guid" : "instantiationToken").value();
    result_.is_co_simulation = root_.child("ModelExchange").empty();
    const Xml kind = root_.child(result_.is_co_simulation ? "CoSimulation" : "ModelExchange");
    if (kind.empty())
      refuse("offers neither Model Exchange nor Co-Simulation; export it for Model Exchange");
    const auto says = [&](const char* name) { return kind.attribute(name).as_bool(); };
    result_.identifier = kind.attribute("modelIdentifier").value();
    result_.offers_saving = says(is_2() ? "canSerializeFMUstate" : "canSerializeFMUState");
    result_.is_single = says("canBeInstantiatedOnlyOncePerProcess");
    result_.takes_any_step = says("canHandleVariableCommunicationStepSize");
    result_.needs_completed_steps =
        is_2() ? !says("completedIntegratorStepNotNeeded") : says("needsCompletedIntegratorStep");
    const Xml experiment = root_.child("DefaultExperiment");
    result_.start_time = experiment.attribute("startTime").as_double();
    const double step = std::max(experiment.attribute("stepSize").as_double(),
                                 kind.attribute("fixedInternalStepSize").as_double());
    if (step > 0) result_.step_size = step;
    result_.indicators = root_.attribute("numberOfEventIndicators").as_uint();
    for (const Xml category : root_.child("LogCategories").children("Category")) {
      const std::string_view name = category.attribute("name").value();
      if (name.starts_with("logStatus")) result_.log_categories.emplace_back(name);
    }
  }

  /// A spelling that twind does not know gives way to the FMU's own definition in SI units.
  const std::string& usable_unit(const std::string& name) {
    const auto [known, is_new] = units_.try_emplace(name, name);
    if (!is_new || is_unit(name)) return known->second;
    const Xml base = base_units_[name];
    std::string spelt;
    for (const char* symbol : {"kg", "m", "s", "A", "K", "mol", "cd", "rad"}) {
      const int power = base.attribute(symbol).as_int();
      if (power == 0) continue;
      spelt += fmt::format("{}{}", spelt.empty() ? "" : ".", symbol);
      if (power != 1) spelt += std::to_string(power);
    }
    const bool is_si =
        base.attribute("factor").as_double(1) == 1 && base.attribute("offset").as_double() == 0;
    known->second = is_si && is_unit(spelt) ? spelt : "";
    if (known->second.empty()) result_.unknown_units.push_back(name);
    return known->second;
  }

  Scalar read_scalar(Xml variable, Type type) {
    const Xml own = typed(variable), declared = types_[own.attribute("declaredType").value()];
    const auto given = [&](const char* name) {
      return own.attribute(name).empty() ? declared.attribute(name) : own.attribute(name);
    };
    Scalar scalar{.name = variable.attribute("name").value(),
                  .description = variable.attribute("description").value(),
                  .unit = usable_unit(given("unit").value()),
                  .type = type,
                  .reference = variable.attribute("valueReference").as_uint()};
    if (given("relativeQuantity").as_bool() && is_temperature(scalar.unit))
      scalar.unit = "delta_" + scalar.unit;
    const std::string_view causality = variable.attribute("causality").value();
    scalar.causality = enumerator<Causality>(std::array{"parameter", "input", "output"}, causality)
                           .value_or(Causality::local);
    scalar.variability =
        enumerator<Variability>(std::array{"constant", "fixed", "tunable", "discrete"},
                                variable.attribute("variability").value())
            .value_or(causality.ends_with("arameter") ? Variability::fixed
                      : scalar.is_real()              ? Variability::continuous
                                                      : Variability::discrete);
    scalar.is_exact = std::string_view(variable.attribute("initial").value()) == "exact";
    scalar.is_derivative = !own.attribute("derivative").empty();
    if (const double min = given("min").as_double(-HUGE_VAL); min > -kNoBound) scalar.min = min;
    if (const double max = given("max").as_double(HUGE_VAL); max < kNoBound) scalar.max = max;
    if (const double nominal = given("nominal").as_double(); std::isnormal(nominal))
      scalar.nominal = std::abs(nominal);
    return scalar;
  }

  /// The subscripts of each element, in row-major order: "[1,1]", "[1,2]" and so on.
  std::vector<std::string> subscripts_of(Xml variable) {
    std::vector<std::string> all{""};
    for (const Xml dimension : variable.children("Dimension")) {
      const auto by = dimension.attribute("valueReference");
      const auto size = (by.empty() ? dimension : entry(by.as_ullong()).node).attribute("start");
      if (size.as_double() * static_cast<double>(all.size()) > kMostScalars) refuse_size();
      std::vector<std::string> longer;
      for (const std::string& outer : all) {
        for (unsigned i = 1; i <= size.as_uint(); ++i)
          longer.push_back(fmt::format("{}{}{}", outer, outer.empty() ? '[' : ',', i));
      }
      all = std::move(longer);
    }
    for (std::string& one : all) one += one.empty() ? "" : "]";
    return all;
  }

  [[noreturn]] void refuse_size() const {
    refuse(fmt::format("has more than {} variables; export fewer of them", kMostScalars));
  }

  void read_variable(Written& written) {
    const Xml variable = written.node;
    const std::string_view kind = typed(variable).name();
    const std::string_view causality = variable.attribute("causality").value();
    if (kind == "Clock" && causality == "input") {
      refuse(fmt::format("has the input clock {}, which twind cannot tick; export it without",
                         in_quotes(variable.attribute("name").value())));
    }
    const std::optional<Type> type = type_named(kind, result_.version);
    if (!type || causality == "independent" || !variable.attribute("clocks").empty()) return;
    const Scalar whole = read_scalar(variable, *type);
    const std::vector<double> starts = numbers(typed(variable).attribute("start"));
    const std::vector<std::string> subscripts = subscripts_of(variable);
    written.first = result_.scalars.size();
    written.length = subscripts.size();
    const auto add = [&](const Scalar& named) {
      for (std::uint32_t i = 0; i < subscripts.size(); ++i) {
        Scalar& scalar = result_.scalars.emplace_back(named);
        scalar.name += subscripts[i];
        scalar.element = i;
        scalar.length = static_cast<std::uint32_t>(subscripts.size());
        if (!starts.empty()) scalar.start = starts[i < starts.size() ? i : 0];
      }
      if (result_.scalars.size() > kMostScalars) refuse_size();
    };
    add(whole);
    for (const Xml alias : variable.children("Alias")) {
      if (!alias.attribute("displayUnit").empty()) continue;  // Its name would mislead.
      Scalar other = whole;
      other.name = alias.attribute("name").value();
      other.causality = Causality::local;
      add(other);
    }
  }

  const Written& read_unknown(Xml unknown) {
    const Written& written =
        entry(unknown.attribute(is_2() ? "index" : "valueReference").as_uint());
    const auto list = unknown.attribute("dependencies");
    // For an array, the list says nothing of single elements.
    if (list.empty() || written.length != 1) return written;
    std::vector<std::size_t> causes;
    for (const double key : numbers(list)) {
      const Written& cause =
          entry(key >= 0 && key <= UINT32_MAX ? static_cast<std::uint32_t>(key) : 0);
      for (std::size_t i = 0; i < cause.length; ++i) causes.push_back(cause.first + i);
    }
    result_.scalars[written.first].dependencies = std::move(causes);
    return written;
  }

  void read_structure() {
    const Xml structure = root_.child("ModelStructure");
    const auto listed = [&](const char* group, const char* single) {
      return is_2() ? structure.child(group).children("Unknown") : structure.children(single);
    };
    for (const Xml output : listed("Outputs", "Output")) read_unknown(output);
    for (const Xml indicator : structure.children("EventIndicator")) {
      result_.indicators += entry(indicator.attribute("valueReference").as_uint()).length;
    }
    if (result_.indicators > kMostScalars) refuse_size();
    std::set<const Written*> seen;
    for (const Xml unknown : listed("Derivatives", "ContinuousStateDerivative")) {
      const Written& rate = read_unknown(unknown);
      if (!seen.insert(&rate).second) continue;  // OpenModelica may list one twice.
      const auto of = typed(rate.node).attribute("derivative");
      if (of.empty() || entry(of.as_uint()).length != rate.length) {
        refuse(fmt::format("its model description does not say what {} is the derivative of",
                           in_quotes(rate.node.attribute("name").value())));
      }
      for (std::size_t i = 0; i < rate.length; ++i) {
        result_.derivatives.push_back(rate.first + i);
        result_.states.push_back(entry(of.as_uint()).first + i);
      }
    }
  }

  Xml root_;
  Place place_;
  ModelDescription result_;
  std::map<std::string, Xml> types_, base_units_;
  std::map<std::string, std::string> units_;
  std::map<std::uint64_t, Written> entries_;  ///< By position in FMI 2, and by reference in 3.
};

}  // namespace

ModelDescription read_model_description(const std::string& xml, const Place& place) {
  pugi::xml_document document;
  const pugi::xml_parse_result parsed = document.load_buffer(xml.data(), xml.size());
  const Xml root = document.child("fmiModelDescription");
  if (parsed && !root.empty()) return DescriptionReader(root, place).read();
  throw InputError(place,
                   fmt::format("its modelDescription.xml cannot be read: {}; export it again",
                               parsed ? "it describes no FMU" : parsed.description()));
}

}  // namespace twind::fmi
