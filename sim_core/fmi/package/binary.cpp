#include "sim_core/fmi/package/binary.hpp"

#include <atomic>
#include <cstdio>
#include <mutex>
#include <utility>

#include <dlfcn.h>
#include <fmt/core.h>
#include <unistd.h>

namespace twind::fmi {
namespace {

thread_local Binary* calling = nullptr;
std::atomic<int> lingering_binaries{0};

// One thread may load a binary where another has just unloaded one. The loader's own lock orders
// the two, but ThreadSanitizer does not see that.
std::mutex loader_mutex;

/// Whoever hears of a line may print it.
OnLine outside_the_call(OnLine on_line) {
  if (!on_line) return {};
  return [hear = std::move(on_line)](const std::string& line) {
    Binary* const caller = std::exchange(calling, nullptr);
    hear(line);
    calling = caller;
  };
}

ssize_t write_or_divert(void* original, const char* text, std::size_t size) {
  if (calling != nullptr) {
    calling->log.print({text, size});
    return static_cast<ssize_t>(size);
  }
  auto* const file = static_cast<std::FILE*>(original);
  const bool written = std::fwrite(text, 1, size, file) == size && std::fflush(file) == 0;
  return written ? static_cast<ssize_t>(size) : 0;
}

void divert_standard_output() {
  std::FILE* const diverted =
      fopencookie(stdout, "w", {nullptr, write_or_divert, nullptr, nullptr});
  if (diverted == nullptr) return;
  std::setvbuf(diverted, nullptr, _IONBF, 0);
  stdout = diverted;
}

/// It stays beside the original, where the libraries that it needs are.
std::filesystem::path copy_of(const std::filesystem::path& original) {
  static std::atomic<int> copies{0};
  std::filesystem::path copy = original;
  copy.replace_extension(fmt::format("{}-{}.so", getpid(), ++copies));
  std::error_code error;
  if (std::filesystem::copy_file(original, copy, error)) return copy;
  throw FmuError(
      fmt::format("cannot be copied: {}; set TMPDIR to a folder with room", error.message()));
}

}  // namespace

Binary::Call::Call(Binary& binary) {
  binary.log.forget_complaint();
  calling = &binary;
}

Binary::Call::~Call() { calling = nullptr; }

int Binary::lingering() { return lingering_binaries; }

Binary* Binary::current() { return calling; }

Binary::Binary(const std::filesystem::path& original, const ModelDescription& description,
               OnLine on_line, bool reclaims)
    : log(outside_the_call(std::move(on_line))), copy_(copy_of(original)) {
  static std::once_flag once;
  std::call_once(once, divert_standard_output);
  const Call call(*this);
  {
    const std::scoped_lock lock(loader_mutex);
    handle_ = dlopen(copy_.c_str(), RTLD_NOW | RTLD_LOCAL);
  }
  if (handle_ == nullptr) {
    std::string_view reason = dlerror();  // NOLINT(concurrency-mt-unsafe): it is per thread.
    if (reason.starts_with(copy_.native())) reason.remove_prefix(copy_.native().size() + 2);
    throw FmuError(
        fmt::format("has a binary that cannot be loaded: {}; export it for this "
                    "machine, and see that TMPDIR allows programs",
                    reason));
  }
  belongings.take_over(handle_, reclaims);
  const auto find = [&](std::string_view in_2, std::string_view in_3 = {}) {
    const std::string name = fmt::format("fmi{}{}", description.version,
                                         description.version == 2 || in_3.empty() ? in_2 : in_3);
    return Function{name, dlsym(handle_, name.c_str())};
  };
  instantiate = find("Instantiate", description.is_co_simulation ? "InstantiateCoSimulation"
                                                                 : "InstantiateModelExchange");
  free_instance = find("FreeInstance");
  reset = find("Reset");
  set_debug_logging = find("SetDebugLogging");
  setup_experiment = find("SetupExperiment");
  enter_initialization_mode = find("EnterInitializationMode");
  exit_initialization_mode = find("ExitInitializationMode");
  enter_event_mode = find("EnterEventMode");
  update_discrete_states = find("NewDiscreteStates", "UpdateDiscreteStates");
  enter_continuous_time_mode = find("EnterContinuousTimeMode");
  set_time = find("SetTime");
  set_states = find("SetContinuousStates");
  get_states = find("GetContinuousStates");
  get_derivatives = find("GetDerivatives", "GetContinuousStateDerivatives");
  get_event_indicators = find("GetEventIndicators");
  completed_integrator_step = find("CompletedIntegratorStep");
  do_step = find("DoStep");
  get_boolean_status = find("GetBooleanStatus");
  get_state = find("GetFMUstate", "GetFMUState");
  set_state = find("SetFMUstate", "SetFMUState");
  free_state = find("FreeFMUstate", "FreeFMUState");
  serialized_size = find("SerializedFMUstateSize", "SerializedFMUStateSize");
  serialize = find("SerializeFMUstate", "SerializeFMUState");
  deserialize = find("DeSerializeFMUstate", "DeserializeFMUState");
  constexpr std::array<const char*, kTypes> kNames{"Float64", "Float32", "Int8",   "UInt8",
                                                   "Int16",   "UInt16",  "Int32",  "UInt32",
                                                   "Int64",   "UInt64",  "Boolean"};
  for (std::size_t type = 0; type < kTypes; ++type) {
    const std::string in_3 = kNames.at(type);
    const std::string in_2 = in_3 == "Float64" ? "Real" : in_3 == "Int32" ? "Integer" : in_3;
    get.at(type) = find("Get" + in_2, "Get" + in_3);
    set.at(type) = find("Set" + in_2, "Set" + in_3);
  }
}

Binary::~Binary() {
  const Call call(*this);
  const std::scoped_lock lock(loader_mutex);
  dlclose(handle_);
  if (dlopen(copy_.c_str(), RTLD_NOW | RTLD_NOLOAD) != nullptr) {
    ++lingering_binaries;
    belongings.abandon();
  }
  std::error_code ignored;
  std::filesystem::remove(copy_, ignored);
}

}  // namespace twind::fmi
