#pragma once

#include <cstddef>
#include <map>
#include <memory>

#include "sim_core/dynamics/context.hpp"

namespace twind {

class CompiledModel;

/// The model's start at `time`, given these values of parameters, inputs and states. A state's
/// start may depend on parameters, and gives way to a value of its own.
Context start_of(const std::shared_ptr<const CompiledModel>& compiled,
                 const std::map<std::size_t, double>& given, Time time = {});

}  // namespace twind
