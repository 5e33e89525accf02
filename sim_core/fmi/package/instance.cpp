// The calls of FMI 2.0 and 3.0, declared as the two standards give them.

#include "sim_core/fmi/package/instance.hpp"

#include <algorithm>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <limits>
#include <utility>

#include <absl/strings/ascii.h>
#include <fmt/core.h>

namespace twind::fmi {
namespace {

enum Status : std::uint8_t { kOk, kWarning, kDiscard, kError, kFatal };

constexpr int kMostEventIterations = 1000;

// NOLINTNEXTLINE(cert-dcl50-cpp,modernize-avoid-variadic-functions): FMI 2 prescribes it.
void log_of_2(void* /*environment*/, const char* /*instance*/, int status, const char* /*category*/,
              const char* format, ...) {
  if (status == kOk || format == nullptr || Binary::current() == nullptr) return;
  std::array<char, FmuLog::kLongestLine> line{};
  std::va_list arguments;
  va_start(arguments, format);
  std::vsnprintf(line.data(), line.size(), format, arguments);
  va_end(arguments);
  Binary::current()->log.say(line.data());
}

void log_of_3(void* /*environment*/, int status, const char* /*category*/, const char* message) {
  if (status != kOk && message != nullptr && Binary::current() != nullptr)
    Binary::current()->log.say(message);
}

struct Callbacks2 {
  decltype(&log_of_2) logger = log_of_2;
  void* (*allocate)(std::size_t, std::size_t) = Belongings::allocate;
  void (*release)(void*) = Belongings::release;
  void (*step_finished)(void*, int) = nullptr;
  void* environment = nullptr;
};
constexpr Callbacks2 kCallbacks2;

struct EventInfo2 {
  int again = 0, terminates = 0, nominals_changed = 0, states_changed = 0, has_next = 0;
  double next = 0;
};

std::string file_uri(std::string_view path) {
  std::string uri = "file://";
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_plain = absl::ascii_isalnum(byte) || std::strchr("/-._~", c) != nullptr;
    uri += is_plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return uri;
}

template <class Result, class... Arguments>
Result invoke(const Function& function, Binary& binary, Arguments... arguments) {
  if (function.address == nullptr) throw FmuError("lacks the function " + function.name);
  const Binary::Call call(binary);
  return reinterpret_cast<Result (*)(Arguments...)>(function.address)(arguments...);
}

/// Calls `use` with a null pointer to the C type.
template <class Use>
void with_c_type(Type type, bool is_2, const Use& use) {
  // clang-format off
  switch (type) {
    case Type::float64: return use(static_cast<double*>(nullptr));
    case Type::float32: return use(static_cast<float*>(nullptr));
    case Type::int8:    return use(static_cast<std::int8_t*>(nullptr));
    case Type::uint8:   return use(static_cast<std::uint8_t*>(nullptr));
    case Type::int16:   return use(static_cast<std::int16_t*>(nullptr));
    case Type::uint16:  return use(static_cast<std::uint16_t*>(nullptr));
    case Type::int32:   return use(static_cast<std::int32_t*>(nullptr));
    case Type::uint32:  return use(static_cast<std::uint32_t*>(nullptr));
    case Type::int64:   return use(static_cast<std::int64_t*>(nullptr));
    case Type::uint64:  return use(static_cast<std::uint64_t*>(nullptr));
    case Type::boolean: return is_2 ? use(static_cast<int*>(nullptr)) : use(static_cast<bool*>(nullptr));
  }
  // clang-format on
}

template <class C>
C converted(double value, const Scalar& scalar) {
  if constexpr (std::is_integral_v<C>) {
    value = scalar.type == Type::boolean ? static_cast<double>(std::abs(value) >= 0.5)
                                         : std::round(value);
    using Limits = std::numeric_limits<C>;
    if (!(value >= static_cast<double>(Limits::min()) &&
          value < static_cast<double>(Limits::max()) + 1)) {
      throw FmuError(fmt::format("cannot take {:g} for '{}'", value, scalar.name));
    }
  }
  return static_cast<C>(value);
}

}  // namespace

template <class... Arguments>
int Instance::try_call(const Function& function, Arguments... arguments) {
  return invoke<int>(function, binary_, component_, arguments...);
}

template <class... Arguments>
void Instance::call(const Function& function, Arguments... arguments) {
  if (const int status = try_call(function, arguments...); status > kWarning)
    fail(function, status);
}

void Instance::fail(const Function& function, int status) {
  is_spoilt_ = is_spoilt_ || status > kDiscard;
  is_fatal_ = status == kFatal;
  const std::string& complaint = binary_.log.complaint();
  throw FmuError(
      fmt::format("fails in {}{}{}", function.name, complaint.empty() ? "" : ": ", complaint));
}

Instance::Instance(const Package& package, Binary& binary)
    : package_(package), binary_(binary), indicators_(package.description.indicators) {
  instantiate();
  if (component_ == nullptr) fail(binary_.instantiate, kError);
  // With its logging off, an FMU may not even say why it fails.
  std::vector<const char*> categories;
  categories.reserve(package_.description.log_categories.size());
  for (const std::string& name : package_.description.log_categories)
    categories.push_back(name.c_str());
  if (categories.empty() || binary_.set_debug_logging.address == nullptr) return;
  if (is_2()) {
    try_call(binary_.set_debug_logging, 1, categories.size(), categories.data());
  } else {
    try_call(binary_.set_debug_logging, true, categories.size(), categories.data());
  }
}

void Instance::instantiate() {
  const ModelDescription& description = package_.description;
  const std::string resources = std::filesystem::absolute(package_.unpacked.folder() / "resources");
  const auto make = [&](auto... arguments) {
    component_ = invoke<void*>(binary_.instantiate, binary_, "twind", arguments...);
  };
  const char* const token = description.token.c_str();
  void* const none = nullptr;
  if (is_2()) {
    make(int{description.is_co_simulation}, token, file_uri(resources).c_str(), &kCallbacks2, 0, 0);
  } else if (description.is_co_simulation) {
    make(token, (resources + "/").c_str(), false, false, false, false, none, std::size_t{0}, none,
         &log_of_3, none);
  } else {
    make(token, (resources + "/").c_str(), false, false, none, &log_of_3);
  }
}

Instance::~Instance() {
  if (is_fatal_ || binary_.free_instance.address == nullptr) return;
  const Binary::Call call(binary_);
  reinterpret_cast<void (*)(void*)>(binary_.free_instance.address)(component_);
}

void Instance::reset() { call(binary_.reset); }

void Instance::write(const Scalar& scalar, std::span<const double> array) {
  raw_.resize(array.size());
  with_c_type(scalar.type, is_2(), [&]<class C>(C*) {
    for (std::size_t i = 0; i < array.size(); ++i) {
      const C value = converted<C>(array[i], scalar);
      std::memcpy(reinterpret_cast<char*>(raw_.data()) + i * sizeof(C), &value, sizeof(C));
    }
    const Function& function = binary_.set.at(static_cast<std::size_t>(scalar.type));
    const C* const values = reinterpret_cast<const C*>(raw_.data());
    if (is_2()) return call(function, &scalar.reference, std::size_t{1}, values);
    call(function, &scalar.reference, std::size_t{1}, values, array.size());
  });
}

void Instance::read(const Scalar& scalar, std::span<double> array) {
  raw_.resize(array.size());
  with_c_type(scalar.type, is_2(), [&]<class C>(C*) {
    const Function& function = binary_.get.at(static_cast<std::size_t>(scalar.type));
    C* const values = reinterpret_cast<C*>(raw_.data());
    if (is_2()) call(function, &scalar.reference, std::size_t{1}, values);
    if (!is_2()) call(function, &scalar.reference, std::size_t{1}, values, array.size());
    for (std::size_t i = 0; i < array.size(); ++i) {
      C value{};
      std::memcpy(&value, reinterpret_cast<const char*>(values) + i * sizeof(C), sizeof(C));
      array[i] = static_cast<double>(value);
    }
  });
}

void Instance::set(std::size_t value, double to) {
  const Scalar& scalar = package_.scalar_of(value);
  seen_ = Seen::nothing;
  const double before = std::exchange(held_[value], to);
  try {
    write(scalar, std::span(held_).subspan(value - scalar.element, scalar.length));
  } catch (const FmuError&) {
    held_[value] = before;
    throw;
  }
}

Outcome Instance::start(const Point& point) {
  const std::span<const double> values = point.values, defaults = package_.defaults.values;
  for (std::size_t value = 0; value < values.size(); value += package_.scalar_of(value).length) {
    const Scalar& scalar = package_.scalar_of(value);
    const auto array = values.subspan(value, scalar.length);
    const bool may_be_set = value < package_.layout.first_state || scalar.is_exact;
    if (may_be_set && !std::ranges::equal(array, defaults.subspan(value, scalar.length)))
      write(scalar, array);
  }
  held_.assign(values.data(), values.data() + package_.layout.first_state);
  time_ = point.time;
  if (is_2()) {
    call(binary_.setup_experiment, 0, 0.0, time_, 0, 0.0);
    call(binary_.enter_initialization_mode);
  } else {
    call(binary_.enter_initialization_mode, false, 0.0, time_, false, 0.0);
  }
  call(binary_.exit_initialization_mode);
  return package_.description.is_co_simulation ? Outcome{} : iterate_event();
}

void Instance::move_to(double time, std::span<const double> states) {
  if (package_.description.is_co_simulation) return;
  call(binary_.set_time, time_ = time);
  if (!states.empty()) call(binary_.set_states, states.data(), states.size());
  seen_ = Seen::nothing;
}

Outcome Instance::arrive_at_event(std::span<const double> values, std::span<double> rates) {
  indicators();
  get_derivatives(rates);
  complete_step();
  return run_event(values);
}

Outcome Instance::run_event(std::span<const double> values) {
  call(binary_.enter_event_mode);
  for (std::size_t value = 0; value < held_.size(); ++value) {
    if (held_[value] != values[value]) set(value, values[value]);
  }
  return iterate_event();
}

Outcome Instance::iterate_event() {
  Outcome outcome;
  bool again = true;
  for (int round = 0; again && !outcome.terminates; ++round) {
    if (round == kMostEventIterations) {
      is_spoilt_ = true;
      throw FmuError("has an event that never settles");
    }
    bool has_next = false, changed = false;
    if (is_2()) {
      EventInfo2 info;
      call(binary_.update_discrete_states, &info);
      again = info.again != 0;
      has_next = info.has_next != 0;
      outcome = {info.next, false, info.terminates != 0};
    } else {
      call(binary_.update_discrete_states, &again, &outcome.terminates, &changed, &changed,
           &has_next, &outcome.next_event);
    }
    if (!has_next) outcome.next_event = HUGE_VAL;
  }
  call(binary_.enter_continuous_time_mode);
  seen_ = Seen::rates;
  return outcome;
}

Outcome Instance::complete_step() {
  Outcome outcome;
  if (!package_.description.needs_completed_steps) return outcome;
  if (is_2()) {
    int wants_event = 0, terminates = 0;
    call(binary_.completed_integrator_step, 0, &wants_event, &terminates);
    return {HUGE_VAL, wants_event != 0, terminates != 0};
  }
  call(binary_.completed_integrator_step, false, &outcome.wants_event, &outcome.terminates);
  return outcome;
}

Outcome Instance::do_step(double from, double length) {
  Outcome outcome;
  if (!is_2()) {
    bool early = false;
    double reached = 0;
    call(binary_.do_step, from, length, true, &outcome.wants_event, &outcome.terminates, &early,
         &reached);
    return outcome;
  }
  const int status = try_call(binary_.do_step, from, length, 1);
  constexpr int kTerminated = 3;
  int ended = 0;
  if (status == kDiscard) try_call(binary_.get_boolean_status, kTerminated, &ended);
  outcome.terminates = ended != 0;
  if (status > kWarning && !outcome.terminates) fail(binary_.do_step, status);
  return outcome;
}

// OpenModelica takes a point for fully evaluated once its derivatives have been read, and would
// then give other variables as they were at an earlier one.
void Instance::get(std::span<const std::size_t> scalars, std::span<double> values) {
  if (scalars.empty()) return;
  if (seen_ == Seen::rates) move_to(time_, {});
  if (seen_ == Seen::nothing && looks_twice_) {
    const Scalar& any = package_.description.scalars[scalars.front()];
    array_.resize(any.length);
    read(any, array_);
    move_to(time_, {});
  }
  seen_ = Seen::all;
  const Scalar* in_array = nullptr;
  for (std::size_t i = 0; i < scalars.size(); ++i) {
    const Scalar& scalar = package_.description.scalars[scalars[i]];
    if (in_array != &scalar - scalar.element) {
      array_.resize(scalar.length);
      read(scalar, array_);
      in_array = &scalar - scalar.element;
    }
    values[i] = array_[scalar.element];
  }
}

void Instance::get_states(std::span<double> states) {
  if (!states.empty()) call(binary_.get_states, states.data(), states.size());
}

void Instance::get_derivatives(std::span<double> rates) {
  if (rates.empty()) return;
  if (seen_ == Seen::nothing && looks_twice_) {
    call(binary_.get_derivatives, rates.data(), rates.size());
    move_to(time_, {});
  }
  call(binary_.get_derivatives, rates.data(), rates.size());
  seen_ = std::max(seen_, Seen::rates);
}

std::span<const double> Instance::indicators() {
  if (indicators_.empty()) return {};
  double any = 0;  // Reading a variable has the whole model evaluated.
  get(std::span(package_.layout.computed).first(package_.layout.computed.empty() ? 0 : 1),
      {&any, 1});
  call(binary_.get_event_indicators, indicators_.data(), indicators_.size());
  return indicators_;
}

Sides Instance::sides() {
  Sides sides;
  for (const double indicator : indicators()) sides.push_back(indicator > 0);
  return sides;
}

bool Instance::has_sides(const Sides& sides) {
  return std::ranges::equal(indicators(), sides, {}, [](double z) { return z > 0; });
}

std::string Instance::save() {
  void* state = nullptr;
  call(binary_.get_state, &state);
  std::size_t size = 0;
  call(binary_.serialized_size, state, &size);
  std::string saved(size, '\0');
  call(binary_.serialize, state, saved.data(), size);
  call(binary_.free_state, &state);
  return saved;
}

void Instance::restore(const std::string& saved, std::span<const double> values) {
  void* state = nullptr;
  call(binary_.deserialize, saved.data(), saved.size(), &state);
  call(binary_.set_state, state);
  call(binary_.free_state, &state);
  held_.assign(values.data(), values.data() + package_.layout.first_state);
  seen_ = Seen::nothing;
}

}  // namespace twind::fmi
