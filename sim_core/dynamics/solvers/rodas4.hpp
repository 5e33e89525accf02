#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstring>
#include <span>
#include <utility>
#include <vector>

#include "sim_core/base/vectors.hpp"
#include "sim_core/dynamics/context.hpp"
#include "sim_core/dynamics/events/cubic.hpp"
#include "sim_core/dynamics/solvers/dense_lu.hpp"
#include "sim_core/dynamics/solvers/rodas4_tableau.hpp"
#include "sim_core/dynamics/tolerance.hpp"
#include "sim_core/equations/compiled/compiled_model.hpp"

namespace twind {

/// Trial steps of the Rosenbrock method RODAS (order 4, L-stable) for `Lanes` contexts of one
/// model, each with its own time and step. It only computes: step_control.hpp decides.
///
/// Call `load` for each lane, `linearise`, and then `attempt` as often as needed. All arrays are
/// laid out [state][lane], and no lane affects another.
template <std::size_t Lanes>
class Rodas4 {
 public:
  using Runner = void(const Program&, double*, const std::array<const Past*, Lanes>&);

  /// `compiled` must outlive this. With several lanes, `runner` can be a copy of run_lanes that is
  /// compiled for wider vectors.
  explicit Rodas4(const CompiledModel& compiled, Runner* runner = run_lanes<Lanes>)
      : compiled_(&compiled),
        runner_(runner),
        stages_(&compiled.stages()),
        moving_(&stages_->crossing),
        rate_nodes_(compiled.switches().rates),
        first_state_(compiled.model().first_state()),
        size_(rate_nodes_.size() * Lanes),
        registers_(make_registers(compiled.graph(), Lanes)),
        matrix_(stages_->lu.slot_count() * Lanes),
        jacobian_(matrix_.size() + Lanes),
        first_rates_(size_),
        time_slopes_(size_),
        from_(size_),
        to_(size_),
        increments_(rodas4::kStages * size_),
        samples_(compiled.features().all.size() * Cubic::kFractions.size() * Lanes),
        sides_(compiled.switches().surfaces.size() * Lanes) {
    for (const Variable& state :
         compiled.model().variables().subspan(first_state_, rate_nodes_.size())) {
      bounds_.emplace_back(state.min, state.max);
    }
    if (rate_nodes_.size() > kMostDenseStates) return;
    dense_slots_.fill(static_cast<std::uint32_t>(stages_->lu.slot_count()));
    for (std::size_t i = 0; i < stages_->state_jacobian.size(); ++i) {
      const Partial& partial = stages_->state_jacobian[i];
      dense_slots_[partial.row * rate_nodes_.size() + partial.column] = stages_->lu.slots()[i];
    }
  }

  /// The context's past is not copied, and must last as long as the trials.
  void load(std::size_t lane, const Context& context) {
    for (std::size_t i = 0; i < context.values.size(); ++i) {
      registers_[i * Lanes + lane] = context.values[i];
    }
    const std::size_t first_disturbance = compiled_->model().disturbance_node(0);
    for (std::size_t i = 0; i < rate_nodes_.size(); ++i) {
      from_[i * Lanes + lane] = context.values[first_state_ + i];
      registers_[(first_disturbance + i) * Lanes + lane] =
          context.disturbance.empty() ? 0 : context.disturbance[i];
    }
    compiled_->model().load_ramps(context, registers_.data() + lane, Lanes);
    pasts_[lane] = &context.past;
    start_[lane] = context.start;
    time_[lane] = context.time;
  }

  /// Chooses the modes of the switches, and evaluates the rates and their derivatives, where the
  /// lanes were loaded.
  void linearise() {
    execute(stages_->fixed);
    if (compiled_->steps_use_time()) set_clocks(0);
    if (!sides_.empty()) enter_modes();
    if (!samples_.empty()) sample_features(0);
    execute(moving_->rates);
    execute(moving_->linearise);
    for (std::size_t i = 0; i < rate_nodes_.size(); ++i) keep(rate_nodes_[i], first_rates_, i);
    for (const Partial& slope : stages_->time_slopes) keep(slope.node, time_slopes_, slope.row);
    const std::span<const std::uint32_t> slots = stages_->lu.slots();
    for (std::size_t i = 0; i < slots.size(); ++i) {
      keep(stages_->state_jacobian[i].node, jacobian_, slots[i]);
    }
  }

  /// Tries a step in each lane. `proceed()` is asked after each evaluation of the rates, and can
  /// stop the trial to look at the registers.
  template <class Proceed>
  void attempt(const std::array<Duration, Lanes>& lengths, const Proceed& proceed) {
    set_lengths(lengths);
    factorise();
    const bool whole = [&]<std::size_t... Stage>(std::index_sequence<Stage...>) {
      return ((stage<Stage>(), proceed()) && ...);
    }(std::make_index_sequence<rodas4::kStages>());
    if (!whole) return;
    for (std::size_t i = 0; i < size_; ++i) states()[i] = to_[i] = states()[i] + last_increment(i);
    if (!samples_.empty()) follow_features();
    evaluate_rates(1);
  }

  void attempt(const std::array<Duration, Lanes>& lengths) {
    with_size<kMostDenseStates>(rate_nodes_.size(), [&](auto size) {
      if constexpr (std::is_integral_v<decltype(size)>) {
        attempt(lengths, [] { return true; });
      } else {
        set_lengths(lengths);
        stages_->is_affine ? dense_stages<size, true>() : dense_stages<size, false>();
        if (!samples_.empty()) follow_features();
        if (!stages_->is_affine) evaluate_rates(1);  // Only others can fail at the very end.
      }
    });
  }

  /// The trial's largest error as a fraction of what is allowed, and the state that has it. NaN if
  /// the trial, or a rate at its end, is not finite.
  std::pair<double, std::size_t> error(std::size_t lane, const Tolerance& tolerance) const {
    double largest = 0;
    for (std::size_t i = 0; i < rate_nodes_.size(); ++i) {
      largest = std::max(largest, std::abs(to_[i * Lanes + lane]));
      if (!std::isfinite(to_[i * Lanes + lane]) || !std::isfinite(value(rate_nodes_[i], lane))) {
        return {std::nan(""), i};
      }
    }
    std::pair<double, std::size_t> worst{0, 0};
    for (std::size_t i = 0; i < rate_nodes_.size(); ++i) {
      const std::size_t at = i * Lanes + lane;
      const double size = std::max(std::abs(from_[at]), std::abs(to_[at])) + kNegligible * largest;
      const double floor = tolerance.floor(i);
      const double ratio =
          std::abs(last_increment(at)) / (floor + tolerance.relative * size + kTiny);
      if (ratio > worst.first) worst = {ratio, i};
    }
    return worst;
  }

  /// Whether the trial was too long to follow a large state that feeds its own growth.
  bool outgrown(std::size_t lane, std::size_t state) const {
    const std::size_t at = state * Lanes + lane;
    return jacobian_[at] * seconds_[lane] > 1 && std::abs(from_[at]) > 1;
  }

  /// One of CompiledModel::features() through the trial.
  Cubic::Samples samples(std::size_t lane, std::size_t feature) const {
    Cubic::Samples samples;
    for (std::size_t at = 0; at < samples.size(); ++at) {
      samples[at] = samples_[(feature * samples.size() + at) * Lanes + lane];
    }
    return samples;
  }

  /// A state at the end of the trial, within its bounds.
  double result(std::size_t lane, std::size_t state) const {
    return bounded(state, to_[state * Lanes + lane]);
  }

  /// A state at `fraction` of the trial, within its bounds.
  double interpolate(std::size_t lane, std::size_t state, double fraction) const {
    const std::size_t at = state * Lanes + lane;
    double bend = 0;
    for_each_index(0, Fixed<rodas4::kBend.size()>(), [&](std::size_t j) {
      bend += (rodas4::kBend[j] + fraction * rodas4::kSkew[j]) * increments_[j * size_ + at];
    });
    const double rest = 1 - fraction;
    // Written so that a state at rest stays exactly as it is.
    return bounded(state, from_[at] + fraction * (to_[at] - from_[at] + rest * bend));
  }

  /// Runs a stage program at `fraction` of the trial.
  void evaluate_within(const Program& program, double fraction) {
    for (std::size_t i = 0; i < size_; ++i) {
      states()[i] = interpolate(i % Lanes, i / Lanes, fraction);
    }
    evaluate(program, fraction);
  }

  const CompiledModel& compiled() const { return *compiled_; }
  double value(NodeId node, std::size_t lane) const { return registers_[node * Lanes + lane]; }
  std::span<const double> registers() const { return registers_; }
  Time time(std::size_t lane) const { return time_[lane]; }
  Duration length(std::size_t lane) const { return lengths_[lane]; }

 private:
  /// A state this much smaller than the largest is not resolved relative to itself. Without that,
  /// the far end of a chain that starts at zero would dictate the step.
  static constexpr double kNegligible = 1e-12;
  static constexpr double kTiny = 1e-300;

  /// Up to this many states, looking up a sparse matrix's entries costs more than its zeros do.
  static constexpr std::size_t kMostDenseStates = 4;

  double* states() { return registers_.data() + first_state_ * Lanes; }
  double last_increment(std::size_t at) const {
    return increments_[(rodas4::kStages - 1) * size_ + at];
  }
  double bounded(std::size_t state, double x) const {
    return std::clamp(x, bounds_[state].first, bounds_[state].second);
  }
  void keep(NodeId node, std::vector<double>& array, std::size_t index) const {
    for (std::size_t lane = 0; lane < Lanes; ++lane)
      array[index * Lanes + lane] = value(node, lane);
  }

  void execute(const Program& program) {
    if constexpr (Lanes == 1) {
      if (!program.empty()) run(program, registers_.data(), pasts_[0]);
    } else {
      runner_(program, registers_.data(), pasts_);
    }
  }

  void evaluate(const Program& program, double fraction) {
    if (compiled_->steps_use_time()) set_clocks(fraction);
    execute(program);
  }

  void set_lengths(const std::array<Duration, Lanes>& lengths) {
    lengths_ = lengths;
    for (std::size_t lane = 0; lane < Lanes; ++lane) {
      seconds_[lane] = to_seconds(lengths[lane]);
      per_second_[lane] = 1e9 / static_cast<double>(lengths[lane].count());
    }
  }

  void enter_modes() {
    const Switches& switches = compiled_->switches();
    const auto choose = [&] {
      return choose_modes<Lanes>(switches, registers_.data(),
                                 [&](const Program& program) { execute(program); });
    };
    moving_ = &stages_->crossing;
    if (choose()) {
      moving_ = &stages_->general;
      execute(switches.landing);
      for (const auto& landing : switches.landings) keep(landing.value, from_, landing.state);
      if (!std::equal(from_.begin(), from_.end(), states())) {
        std::ranges::copy(from_, states());
        choose();  // The model may treat the surface itself apart, as with speed == 0.
      }
    }
    for (std::size_t i = 0; i < switches.surfaces.size(); ++i) {
      keep(switches.surfaces[i].side, sides_, i);
    }
  }

  /// A stage may lie beyond a surface, where the branch that is held can fail, as in
  /// if(x > 0, sqrt(x), 0). Such a stage takes the other branch.
  void evaluate_rates(double fraction) {
    evaluate(moving_->rates, fraction);
    if (!sides_.empty()) mend_rates();
  }

  [[gnu::noinline]] void mend_rates() {
    const Switches& switches = compiled_->switches();
    bool failed = false;
    for (std::size_t lane = 0; lane < Lanes; ++lane) {
      const auto fails = [&](NodeId rate) { return !std::isfinite(value(rate, lane)); };
      if (std::ranges::none_of(rate_nodes_, fails)) continue;
      if (!std::exchange(failed, true)) execute(switches.gaps);
      take_sides<Lanes>(switches, registers_.data(), lane);
    }
    if (!failed) return;
    execute(moving_->rates);
    for (std::size_t i = 0; i < sides_.size(); ++i) {
      registers_[switches.surfaces[i / Lanes].side * Lanes + i % Lanes] = sides_[i];
    }
  }

  void sample_features(std::size_t at) {
    const Features& features = compiled_->features();
    execute(moving_->features);
    for (std::size_t i = 0; i < features.all.size(); ++i) {
      keep(features.all[i].node, samples_, i * Cubic::kFractions.size() + at);
    }
  }

  /// Leaves the states in the registers at the end of the trial.
  void follow_features() {
    for (std::size_t at = 1; at < Cubic::kFractions.size(); ++at) {
      const double fraction = Cubic::kFractions[at];
      for (std::size_t i = 0; i < size_; ++i) {
        states()[i] = fraction == 1 ? to_[i] : interpolate(i % Lanes, i / Lanes, fraction);
      }
      if (compiled_->steps_use_time()) set_clocks(fraction);
      sample_features(at);
    }
  }

  void set_clocks(double fraction) {
    const EquationModel& model = compiled_->model();
    for (std::size_t lane = 0; lane < Lanes; ++lane) {
      const double ahead = fraction * seconds_[lane];
      registers_[model.time_node() * Lanes + lane] =
          fraction == 1 ? to_seconds(time_[lane] + lengths_[lane] - start_[lane])
                        : to_seconds(time_[lane] - start_[lane]) + ahead;
      if (!compiled_->steps_use_hour()) continue;
      compiled_->load_hour(time_[lane] + from_seconds(ahead), &registers_[lane], Lanes);
    }
  }

  /// Of I/(gamma h) - J.
  void factorise() {
    for (std::size_t i = 0; i < size_; ++i) {
      matrix_[i] = per_second_[i % Lanes] / rodas4::kGamma - jacobian_[i];
    }
    for (std::size_t i = size_; i < matrix_.size(); ++i) matrix_[i] = -jacobian_[i];
    stages_->lu.template factorise<Lanes>(matrix_.data());
  }

  /// The sum of the first `Count` increments, weighted.
  template <std::size_t Count>
  double combine(const rodas4::Weights& weights, std::size_t at) const {
    return [&]<std::size_t... J>(std::index_sequence<J...>) {
      return (... + (weights[J] * increments_[J * size_ + at]));
    }(std::make_index_sequence<Count>());
  }

  template <std::size_t Stage>
  void stage() {
    double* __restrict increment = increments_.data() + Stage * size_;
    if constexpr (Stage == 0) {
      for (std::size_t i = 0; i < size_; ++i) increment[i] = first_rates_[i];
    } else {
      double* __restrict point = states();
      for (std::size_t i = 0; i < size_; ++i) {
        point[i] = from_[i] + combine<Stage>(rodas4::kPoint[Stage], i);
      }
      evaluate_rates(rodas4::kFraction[Stage]);
      for (std::size_t state = 0; state < rate_nodes_.size(); ++state) {
        for (std::size_t lane = 0; lane < Lanes; ++lane) {
          const std::size_t i = state * Lanes + lane;
          increment[i] = value(rate_nodes_[state], lane) +
                         per_second_[lane] * combine<Stage>(rodas4::kCoupling[Stage], i);
        }
      }
    }
    if (rodas4::kTimeWeight[Stage] != 0 && compiled_->rates_use_time()) {
      for (std::size_t i = 0; i < size_; ++i) {
        increment[i] += rodas4::kTimeWeight[Stage] * seconds_[i % Lanes] * time_slopes_[i];
      }
    }
    stages_->lu.template solve<Lanes>(matrix_.data(), increment);
  }

  using Pack = typename PackOf<Lanes>::Type;

  static void get(Pack& pack, const double* array, std::size_t index) {
    std::memcpy(&pack, array + index * Lanes, sizeof pack);
  }
  static void put(const Pack& pack, double* array, std::size_t index) {
    if constexpr (Lanes == 1) {
      array[index] = pack;  // The compiler then knows that no pointer has changed.
    } else {
      std::memcpy(array + index * Lanes, &pack, sizeof pack);
    }
  }

  /// All the stages of a model with few states, in registers. Affine rates follow exactly from
  /// their Jacobian, and need no program.
  template <std::size_t Size, bool IsAffine>
  [[gnu::flatten]] void dense_stages() {
    using Lu = DenseLu<Size, Pack>;
    const auto each = [](const auto& visit) { for_each_index(0, Fixed<Size>(), visit); };
    Pack per_second, seconds;
    get(per_second, per_second_.data(), 0);
    get(seconds, seconds_.data(), 0);
    typename Lu::Matrix jacobian, matrix;
    each([&](std::size_t i) {
      each([&](std::size_t j) {
        get(jacobian[i][j], jacobian_.data(), dense_slots_[i * Size + j]);
        matrix[i][j] = -jacobian[i][j];
      });
      matrix[i][i] += per_second / rodas4::kGamma;
    });
    const Lu lu(matrix);
    std::array<typename Lu::Vector, rodas4::kStages> increments;
    typename Lu::Vector move, point;
    const auto stage = [&]<std::size_t Stage, std::size_t... J>(Fixed<Stage>,
                                                                std::index_sequence<J...>) {
      typename Lu::Vector& increment = increments[Stage];
      if constexpr (Stage > 0) {
        each([&](std::size_t i) {
          move[i] = (... + (rodas4::kPoint[Stage][J] * increments[J][i]));
          get(point[i], from_.data(), i);
          point[i] += move[i];
          if (!IsAffine) put(point[i], states(), i);
        });
        if (!IsAffine) evaluate_rates(rodas4::kFraction[Stage]);
      }
      each([&](std::size_t i) {
        const bool is_known = Stage == 0 || IsAffine;
        get(increment[i], is_known ? first_rates_.data() : registers_.data(),
            is_known ? i : rate_nodes_[i]);
        if (!IsAffine && rodas4::kTimeWeight[Stage] != 0 && compiled_->rates_use_time()) {
          Pack slope;
          get(slope, time_slopes_.data(), i);
          increment[i] += rodas4::kTimeWeight[Stage] * seconds * slope;
        }
        if constexpr (Stage > 0) {
          increment[i] += per_second * (... + (rodas4::kCoupling[Stage][J] * increments[J][i]));
          if (IsAffine) each([&](std::size_t j) { increment[i] += jacobian[i][j] * move[j]; });
        }
      });
      lu.solve(increment);
      each([&](std::size_t i) { put(increment[i], increments_.data(), Stage * Size + i); });
    };
    [&]<std::size_t... Stage>(std::index_sequence<Stage...>) {
      (stage(Fixed<Stage>(), std::make_index_sequence<Stage>()), ...);
    }(std::make_index_sequence<rodas4::kStages>());
    each([&](std::size_t i) {
      point[i] += increments.back()[i];
      put(point[i], states(), i);
      put(point[i], to_.data(), i);
    });
  }

  const CompiledModel* compiled_;
  Runner* runner_;
  const CompiledModel::Stages* stages_;
  const CompiledModel::Stages::Moving* moving_;
  std::span<const NodeId> rate_nodes_;
  std::size_t first_state_, size_;
  std::vector<std::pair<double, double>> bounds_;
  std::vector<double> registers_, matrix_, jacobian_, first_rates_, time_slopes_;
  std::vector<double> from_, to_, increments_;
  std::vector<double> samples_, sides_;
  /// Where `jacobian_` has each entry, row by row. Its last slot is 0, for those that it lacks.
  std::array<std::uint32_t, kMostDenseStates * kMostDenseStates> dense_slots_{};
  std::array<const Past*, Lanes> pasts_{};
  std::array<Time, Lanes> start_{}, time_{};
  std::array<Duration, Lanes> lengths_{};
  std::array<double, Lanes> seconds_{}, per_second_{};
};

}  // namespace twind
