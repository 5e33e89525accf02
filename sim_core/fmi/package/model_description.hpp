#pragma once

#include <cmath>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "sim_core/base/input_error.hpp"

namespace twind::fmi {

inline constexpr std::size_t kMostScalars = 1'000'000;

/// FMI 2's Real is float64, and its Integer and Enumeration are int32.
enum class Type : std::uint8_t {
  float64,
  float32,
  int8,
  uint8,
  int16,
  uint16,
  int32,
  uint32,
  int64,
  uint64,
  boolean
};
inline constexpr std::size_t kTypes = 11;

/// `local` is also all that the FMU works out, or holds, once and for all.
enum class Causality : std::uint8_t { parameter, input, output, local };
enum class Variability : std::uint8_t { constant, fixed, tunable, discrete, continuous };

/// One number of an FMU. Each element of an array is one, named as in `A[1,2]`.
struct Scalar {
  std::string name{}, description{};
  std::string unit{};  ///< One that parse_unit takes, or empty.
  Type type = Type::float64;
  Causality causality = Causality::local;
  Variability variability = Variability::continuous;
  std::uint32_t reference = 0;
  std::uint32_t element = 0, length = 1;  ///< In its array, whose elements are consecutive.
  std::optional<double> start{};
  bool is_exact = false;  ///< It begins at `start`, which may be set.
  bool is_derivative = false;
  double min = -HUGE_VAL, max = HUGE_VAL;
  double nominal = 1;  ///< Above 0.

  /// The states and inputs that it rests on, as positions among the scalars, if the FMU says.
  std::optional<std::vector<std::size_t>> dependencies{};

  bool is_real() const { return type <= Type::float32; }
};

/// What twind needs of a modelDescription.xml, the same for FMI 2 and 3. Strings, binaries and
/// clocked variables are left out, and keep their start values.
struct ModelDescription {
  int version = 2;
  std::string name{}, description{}, token{}, identifier{};
  bool is_co_simulation = false;  ///< And offers no Model Exchange.
  bool offers_saving = false;     ///< It says that it can get, set and serialise its state.
  bool is_single = false;         ///< It can be instantiated only once in a process.
  bool needs_completed_steps = true;
  bool takes_any_step = false;  ///< Of Co-Simulation.
  double start_time = 0;
  std::optional<double> step_size{};
  std::size_t indicators = 0;
  std::vector<std::string> log_categories{};  ///< Those of warnings and errors.
  std::vector<Scalar> scalars{};
  std::vector<std::size_t> states{}, derivatives{};  ///< In the order of the FMU's state vector.
  std::vector<std::string> unknown_units{};
};

/// Throws InputError, at `place`, for one that twind cannot use.
ModelDescription read_model_description(const std::string& xml, const Place& place);

}  // namespace twind::fmi
