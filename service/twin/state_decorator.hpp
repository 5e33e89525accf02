#pragma once

#include <memory>
#include <utility>

#include "sim_core/kernel/branch.hpp"
#include "sim_core/kernel/state.hpp"

namespace twind::service {

/// A state round another, which it copies with itself and asks whatever it does not answer.
template <class Derived>
class StateDecorator : public CopyableState<Derived> {
 public:
  void land(Time time, Notices& notices) override { inner_->land(time, notices); }
  double value_of(std::size_t quantity) const override { return inner_->value_of(quantity); }
  double setting(std::uint32_t signal) const override { return inner_->setting(signal); }
  Lifetime lifetime() const override { return inner_->lifetime(); }
  Series past_of(std::uint32_t signal) const override { return inner_->past_of(signal); }
  std::shared_ptr<const Evidence> evidence(bool up_to_now) const override {
    return inner_->evidence(up_to_now);
  }
  std::unique_ptr<Branch> branch(const ForecastSpec& spec) const override {
    return inner_->branch(spec);
  }

 private:
  friend Derived;

  explicit StateDecorator(std::unique_ptr<State> inner) : inner_(std::move(inner)) {}
  StateDecorator(const StateDecorator& other)
      : CopyableState<Derived>(), inner_(other.inner_->clone()) {}
  StateDecorator& operator=(const StateDecorator& other) {
    if (this != &other) inner_->assign(*other.inner_);
    return *this;
  }

  std::unique_ptr<State> inner_;
};

}  // namespace twind::service
