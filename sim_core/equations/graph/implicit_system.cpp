#include "sim_core/equations/graph/implicit_system.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include <absl/container/inlined_vector.h>

namespace twind {
namespace {

constexpr int kMostIterations = 100, kMostHalvings = 30, kMostDoublings = 80, kBisections = 200;

// A correction of this share of an unknown's size ends the search. The graph adds one more.
constexpr double kConverged = 1e-10;

// An unknown has at least this share of its guess as its size, or of 1 for a guess of 0.
constexpr double kLeastShare = 1e-6;

// Further starts, as shares of the guess's size.
constexpr std::array kRestarts{0.0, 0.5, -0.5, 10.0, -10.0};

}  // namespace

class ImplicitSystem::Search {
 public:
  Search(const ImplicitSystem& system, std::span<const double> arguments, std::span<double> results)
      : system_(system),
        size_(system.guess_.size()),
        registers_(system.registers_.begin(), system.registers_.end()),
        x_(results.first(size_)),
        inverse_(results.subspan(size_)) {
    std::ranges::copy(arguments, registers_.data() + size_);
  }

  bool run() {
    for (const double restart : kRestarts) {
      for (std::size_t i = 0; i < size_; ++i)
        x_[i] = system_.guess_[i] + restart * scale(i) * (1 + static_cast<double>(i) / 7);
      if (newton()) return true;
      if (size_ == 1 && restart == 0 && bisect()) return true;
    }
    return false;
  }

 private:
  using Numbers = absl::InlinedVector<double, 16>;

  double scale(std::size_t i) const {
    return system_.guess_[i] == 0 ? 1 : std::abs(system_.guess_[i]);
  }
  double residual(std::size_t i) const { return registers_[system_.residuals_[i]]; }

  void evaluate(std::span<const double> x) {
    std::ranges::copy(x, registers_.begin());
    twind::run(system_.values_, registers_.data());
  }

  /// By Gauss-Jordan elimination with partial pivoting. If it is singular, leaves zeros.
  bool invert_jacobian() {
    twind::run(system_.slopes_, registers_.data());
    const std::size_t n = size_;
    Numbers matrix(n * n);
    scatter(system_.jacobian_, registers_, n, matrix);
    for (std::size_t i = 0; i < n * n; ++i) inverse_[i] = i / n == i % n ? 1 : 0;
    for (std::size_t k = 0; k < n; ++k) {
      std::size_t best = k;
      for (std::size_t row = k + 1; row < n; ++row) {
        if (std::abs(matrix[row * n + k]) > std::abs(matrix[best * n + k])) best = row;
      }
      const double pivot = matrix[best * n + k];
      if (!std::isnormal(pivot)) {
        std::ranges::fill(inverse_, 0);
        return false;
      }
      for (std::size_t j = 0; j < n; ++j) {
        std::swap(matrix[k * n + j], matrix[best * n + j]);
        std::swap(inverse_[k * n + j], inverse_[best * n + j]);
        matrix[k * n + j] /= pivot;
        inverse_[k * n + j] /= pivot;
      }
      for (std::size_t row = 0; row < n; ++row) {
        const double factor = row == k ? 0 : matrix[row * n + k];
        for (std::size_t j = 0; j < n; ++j) {
          matrix[row * n + j] -= factor * matrix[k * n + j];
          inverse_[row * n + j] -= factor * inverse_[k * n + j];
        }
      }
    }
    return true;
  }

  /// Newton's for the latest residuals, and its length as a share of the unknowns' sizes.
  double correction(Numbers& step) const {
    double squares = 0;
    for (std::size_t i = 0; i < size_; ++i) {
      step[i] = 0;
      for (std::size_t j = 0; j < size_; ++j) step[i] -= inverse_[i * size_ + j] * residual(j);
      const double share = step[i] / (std::abs(x_[i]) + kLeastShare * scale(i));
      squares += share * share;
    }
    return std::sqrt(squares);
  }

  bool is_exact() const {
    return std::ranges::all_of(system_.residuals_, [&](NodeId id) { return registers_[id] == 0; });
  }

  bool newton() {
    Numbers step(size_), next_step(size_), trial(size_);
    evaluate(x_);
    for (int iteration = 0; iteration < kMostIterations; ++iteration) {
      if (!invert_jacobian()) return is_exact();
      const double length = correction(step);
      if (length <= kConverged) return true;
      double damping = 1;
      for (int halvings = 0;; ++halvings, damping /= 2) {
        if (halvings == kMostHalvings || std::isnan(length)) return false;
        for (std::size_t i = 0; i < size_; ++i) trial[i] = x_[i] + damping * step[i];
        evaluate(trial);
        if (correction(next_step) <= (1 - damping / 4) * length) break;
      }
      std::ranges::copy(trial, x_.begin());
    }
    return false;
  }

  bool bisect() {
    const auto at = [&](double x) {
      evaluate({&x, 1});
      return residual(0);
    };
    const double guess = system_.guess_[0], first = at(guess);
    double distance = kLeastShare * scale(0);
    for (int doubling = 0; doubling < kMostDoublings; ++doubling, distance *= 2) {
      for (double far : {guess + distance, guess - distance}) {
        const double last = at(far);
        if (!(first * last <= 0)) continue;
        double near = guess;
        for (int i = 0; i < kBisections; ++i) {
          const double middle = std::midpoint(near, far);
          (first * at(middle) > 0 ? near : far) = middle;
        }
        x_[0] = far;
        // A pole or a jump changes the sign too.
        if (std::abs(at(far)) > kConverged * (std::abs(first) + std::abs(last))) continue;
        invert_jacobian();
        return true;
      }
    }
    return false;
  }

  const ImplicitSystem& system_;
  std::size_t size_;
  absl::InlinedVector<double, 256> registers_;
  std::span<double> x_, inverse_;
};

ImplicitSystem::ImplicitSystem(const Graph& graph, std::span<const NodeId> residuals,
                               std::span<const NodeId> unknowns, std::vector<double> guess,
                               std::string complaint)
    : guess_(std::move(guess)), complaint_(std::move(complaint)) {
  const std::vector<bool> is_inside = graph.affected_by(unknowns);
  std::vector<NodeId> inside = graph.needed_for(residuals),
                      outside(residuals.begin(), residuals.end());
  std::erase_if(inside, [&](NodeId id) { return !is_inside[id]; });
  for (const NodeId id : inside)
    std::ranges::copy(graph[id].used_operands(), std::back_inserter(outside));
  std::map<NodeId, NodeId> copies;
  std::vector<Seed> seeds;
  seeds.reserve(unknowns.size());
  for (std::uint32_t i = 0; i < unknowns.size(); ++i) seeds.push_back({copies[unknowns[i]] = i, i});
  for (const NodeId id : outside) {
    if (is_inside[id] || graph[id].operation == Operation::constant) continue;
    if (copies.try_emplace(id, static_cast<NodeId>(copies.size())).second) arguments_.push_back(id);
  }
  Graph own(copies.size(), graph.tables());
  const auto copy = [&](NodeId id) {
    return graph[id].operation == Operation::constant ? own.constant(graph[id].value)
                                                      : copies.at(id);
  };
  for (const NodeId id : inside) {
    if (graph[id].operation == Operation::leaf) continue;
    std::array<NodeId, 3> operands{};
    std::ranges::transform(graph[id].used_operands(), operands.begin(), copy);
    copies[id] = own.make(graph[id].operation, operands[0], operands[1], operands[2]);
  }
  std::ranges::transform(residuals, std::back_inserter(residuals_), copy);
  jacobian_ = differentiate(own, residuals_, seeds);
  values_ = compile(own, residuals_);
  std::vector<bool> known(own.size());
  for (const Instruction& instruction : values_) known[instruction.result] = true;
  slopes_ = compile(own, nodes_of(jacobian_), known);
  registers_ = make_registers(own);
}

bool ImplicitSystem::solve(std::span<const double> arguments, std::span<double> results) const {
  if (Search(*this, arguments, results).run()) return true;
  std::ranges::fill(results, std::nan(""));
  return false;
}

}  // namespace twind
