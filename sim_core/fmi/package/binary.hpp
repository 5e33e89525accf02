#pragma once

#include <array>
#include <filesystem>
#include <memory>
#include <stdexcept>

#include "sim_core/fmi/package/belongings.hpp"
#include "sim_core/fmi/package/fmu_log.hpp"
#include "sim_core/fmi/package/model_description.hpp"

namespace twind::fmi {

/// An FMU has failed, or cannot do what was asked of it. The message starts with a verb, of which
/// "the FMU" is the subject.
class FmuError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// One of an FMU's functions, which may be absent.
struct Function {
  std::string name{};
  void* address = nullptr;
};

/// A private copy of an FMU's shared library, loaded. Many FMUs keep globals, so each instance has
/// a copy of its own.
class Binary {
 public:
  /// If it `reclaims`, what it leaks is freed with it. Throws FmuError if it cannot be loaded.
  Binary(const std::filesystem::path& original, const ModelDescription& description, OnLine on_line,
         bool reclaims);
  ~Binary();
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;

  /// Marks a call into it. Meanwhile, what the thread prints to standard output goes to its log,
  /// and so stays out of twind's results.
  class Call {
   public:
    explicit Call(Binary& binary);
    ~Call();
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
  };

  /// The one that this thread is in, if any.
  static Binary* current();

  /// How many have stayed in memory when they were unloaded, as some of C++ do.
  static int lingering();

  FmuLog log;
  Belongings belongings;

  // Of either version, by FMI 3's names.
  Function instantiate, free_instance, reset, set_debug_logging, setup_experiment;
  Function enter_initialization_mode, exit_initialization_mode;
  Function enter_event_mode, update_discrete_states, enter_continuous_time_mode;
  Function set_time, set_states, get_states, get_derivatives, get_event_indicators;
  Function completed_integrator_step, do_step, get_boolean_status;
  Function get_state, set_state, free_state, serialized_size, serialize, deserialize;
  std::array<Function, kTypes> get, set;

 private:
  std::filesystem::path copy_;
  void* handle_ = nullptr;
};

}  // namespace twind::fmi
