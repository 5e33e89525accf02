// The filter against the textbook's, on a linear model whose transition and integrated noise are
// known in closed form from its eigenvalues.

#include <cmath>
#include <numbers>

#include <Eigen/Cholesky>
#include <Eigen/LU>
#include <gtest/gtest.h>

#include "sim_core/base/random.hpp"
#include "tests/estimation/bench_twin.hpp"

namespace twind::estimation {
namespace {

using Eigen::Matrix2d;
using Eigen::Vector2d;

/// The bundled motor at 12 V: stiff, with time constants of 2 ms and 0.28 s.
class ExactMotor {
 public:
  ExactMotor() {
    const Matrix2d a{{-500, -12.5}, {100, -1}};
    const double root = std::sqrt(a.trace() * a.trace() / 4 - a.determinant());
    rates_ = {a.trace() / 2 - root, a.trace() / 2 + root};
    modes_ = Matrix2d{{a(0, 1), a(0, 1)}, {rates_[0] - a(0, 0), rates_[1] - a(0, 0)}};
    rest_ = -a.inverse() * Vector2d(12 / 0.004, 0);
  }

  void predict(double seconds) {
    const Matrix2d inverse = modes_.inverse();
    const Vector2d decay = (rates_ * seconds).array().exp();
    const Matrix2d flow = modes_ * decay.asDiagonal() * inverse;
    Matrix2d noise = inverse * Vector2d(0.5 * 0.5, 3.0 * 3.0).asDiagonal() * inverse.transpose();
    for (int i = 0; i < 2; ++i) {
      for (int j = 0; j < 2; ++j) {
        noise(i, j) *= std::expm1((rates_[i] + rates_[j]) * seconds) / (rates_[i] + rates_[j]);
      }
    }
    x = rest_ + flow * (x - rest_);
    p = flow * p * flow.transpose() + modes_ * noise * modes_.transpose();
  }

  void correct(const Vector2d& h, double reading, double noise) {
    const Vector2d gain = p * h / (h.dot(p * h) + noise * noise);
    x += gain * (reading - h.dot(x));
    p -= gain * h.transpose() * p;
  }

  Vector2d x{0, 0};
  Matrix2d p{{0.01, 0}, {0, 25}};

 private:
  Vector2d rates_, rest_;
  Matrix2d modes_;
};

class ClosedForm : public testing::TestWithParam<double> {};

TEST_P(ClosedForm, AgreesWithTwoSensorsAtUnevenTimes) {
  BenchTwin twin("dc_motor");
  twin.tune("current", {.sd = 0.1, .drift = 0.5}).tune("speed", {.sd = 5, .drift = 3});
  twin.input("voltage").sensor("speed", 2, std::nullopt).sensor("torque", 0.002, std::nullopt);
  twin.take(0, 0, 12);
  ExactMotor exact;
  Random random(3);
  double time = 0, worst_mean = 0, worst_sd = 0;
  for (int i = 0; i < 60; ++i) {
    const Duration gap = from_seconds(GetParam() * random.uniform(1, 1.5));
    time += to_seconds(gap);
    exact.predict(to_seconds(gap));
    const bool torque = i % 3 == 2;  // An output, at a rate of its own.
    const Vector2d h = torque ? Vector2d(0.05, 0) : Vector2d(0, 1);
    const double noise = torque ? 0.002 : 2;
    const double reading = h.dot(exact.x) + noise * random.normal();
    exact.correct(h, reading, noise);
    twin.take(time, torque ? 2 : 1, reading);
    for (const auto& [s, name] : {std::pair(0, "current"), std::pair(1, "speed")}) {
      const double sd = std::sqrt(exact.p(s, s));
      worst_mean = std::max(worst_mean, std::abs(twin.value(name) - exact.x[s]) / sd);
      worst_sd = std::max(worst_sd, std::abs(twin.sd(name) / sd - 1));
    }
  }
  RecordProperty("worst_mean_in_sd", testing::PrintToString(worst_mean));
  RecordProperty("worst_sd_ratio", testing::PrintToString(worst_sd));
  EXPECT_LT(worst_mean, 1e-3);
  EXPECT_LT(worst_sd, 1e-5);
}

INSTANTIATE_TEST_SUITE_P(Gaps, ClosedForm,
                         testing::Values(1e-4, 1e-3, 1e-2, 0.1, 2.0, 60.0, 3600.0, 86400.0));

TEST(Transition, IntegratesNoiseThroughAChainOfIntegratorsOfAnySize) {
  for (const std::size_t size : {3, 7}) {
    std::vector<double> jacobian(size * size), drift(size);
    jacobian[1] = jacobian[size + 2] = 1;
    drift[2] = 1;
    Transition transition;
    transition.compute({jacobian, drift}, 10);
    EXPECT_NEAR(transition.noise()[0] / (1e5 / 20), 1, 1e-12);
    EXPECT_NEAR(transition.noise()[1] / (1e4 / 8), 1, 1e-12);
    EXPECT_NEAR(transition.noise()[2 * size + 2], 10, 1e-12);
  }
}

// The exponential of [-A W; 0 A'] h holds both F and Q (Van Loan), and is accurate for a mild A.
TEST(Transition, AgreesWithVanLoanInEveryShape) {
  using Eigen::MatrixXd;
  Random random(1);
  const auto draw = [&](Eigen::Index rows, Eigen::Index columns) -> MatrixXd {
    return MatrixXd::NullaryExpr(rows, columns, [&] { return random.uniform(-1, 1); });
  };
  for (const Eigen::Index size : {1, 2, 3, 4, 5, 6, 7, 10, 19}) {
    for (Eigen::Index rows = 0; rows <= size; rows += size > 10 ? 6 : 1) {
      const MatrixXd drift = draw(size, 1), mixing = draw(size, size), rates = draw(size, rows);
      const MatrixXd root = drift.asDiagonal() * mixing, spread = draw(size, size);
      MatrixXd both = MatrixXd::Zero(2 * size, 2 * size), p = spread * spread.transpose();
      both.topLeftCorner(rows, size) = -rates.transpose();
      both.topRightCorner(size, size) = root * root.transpose();
      both.block(size, size, size, rows) = rates;
      // Slow errors are independent of each other, so where the rest decay no noise is mixed.
      const bool decays = (size + rows) % 2 == 1;
      Eigen::VectorXd decay = draw(decays ? size : 0, 1).cwiseAbs();
      if (decays) both.topRightCorner(size, size) = drift.cwiseAbs2().asDiagonal();
      for (Eigen::Index j = rows; j < decay.size(); ++j) {
        both(j, j) = decay(j);
        both(size + j, size + j) = -decay(j);
      }
      MatrixXd term = MatrixXd::Identity(2 * size, 2 * size), sum = term;
      for (int k = 1; k < 60; ++k) sum += term = term * both * (1.5 / k);
      const MatrixXd flow = sum.bottomRightCorner(size, size).transpose();
      const MatrixXd expected = flow * (p * flow.transpose() + sum.topRightCorner(size, size));

      const auto entries = [](auto& matrix) { return std::span(matrix.data(), matrix.size()); };
      Transition transition(entries(mixing).first(decays ? 0 : entries(mixing).size()));
      transition.compute({entries(rates), entries(drift), entries(decay)}, 1.5);
      MatrixXd carried = p, vectors = spread;
      transition.carry_matrix(entries(carried));
      transition.carry_vectors(entries(vectors));
      EXPECT_TRUE(carried.isApprox(flow * p * flow.transpose(), 1e-6));
      EXPECT_TRUE(vectors.isApprox(flow * spread, 1e-6));
      const MatrixXd noise = flow * sum.topRightCorner(size, size);
      EXPECT_TRUE(noise.isApprox(MatrixXd::Map(transition.noise().data(), size, size), 1e-6));
      transition.apply(entries(p));
      EXPECT_TRUE(p.isApprox(expected, 1e-6)) << rows << " rates of " << size;
    }
  }
}

// Diffusion along a chain has sines for its modes. Its matrices are bands, until they are doubled.
TEST(Transition, AgreesWithTheModesOfAStiffChain) {
  constexpr std::size_t kSize = 41;
  constexpr double kRate = 600, kWave = std::numbers::pi / (kSize + 1);
  std::vector<double> jacobian(kSize * kSize);
  for (std::size_t i = 0; i < kSize; ++i) {
    jacobian[i * (kSize + 1)] = -2 * kRate;
    if (i > 0) jacobian[i * (kSize + 1) - 1] = jacobian[i * (kSize + 1) - kSize] = kRate;
  }
  Transition transition;
  for (const double seconds : {1e-4, 3e-3, 0.1037, 50.0}) {
    transition.compute({jacobian, std::vector(kSize, 1.0)}, seconds);
    for (std::size_t at = 0; at < jacobian.size(); ++at) {
      const std::size_t i = at / kSize, j = at % kSize;
      double flow = 0, noise = 0;
      for (std::size_t mode = 1; mode <= kSize; ++mode) {
        const auto wave = [&](std::size_t k) { return std::sin(kWave * double(mode * (k + 1))); };
        const double rate = 2 * kRate * (std::cos(kWave * double(mode)) - 1);
        const double share = 2 * wave(i) * wave(j) / (kSize + 1);
        flow += share * std::exp(rate * seconds);
        noise += share * std::expm1(2 * rate * seconds) / (2 * rate);
      }
      ASSERT_NEAR(transition.flow(i, j), flow, 1e-7) << seconds;
      ASSERT_NEAR(transition.noise(i, j), noise, 1e-6 * transition.noise(i, i)) << seconds;
    }
  }
}

TEST(Transition, CopesWithStatesTenOrdersApart) {
  // An oscillator of 1 rad/s, with position in units 1e10 times smaller.
  Transition transition;
  transition.compute({std::vector{0.0, 1e10, -1e-10, 0.0}, std::vector{0.0, 0.0}}, 2);
  std::vector<double> p{1e20, 0, 0, 0};
  transition.apply(p);
  EXPECT_NEAR(p[0] / 1e20, std::pow(std::cos(2), 2), 1e-6);
  EXPECT_NEAR(p[3], std::pow(std::sin(2), 2), 1e-6);
}

TEST(Covariance, CanBeFactoredAfterAMillionUpdatesWithTinyNoise) {
  BenchTwin twin("dc_motor");
  twin.tune("b", {.sd = 1e-4})
      .tune("current", {.sd = 1, .drift = 0})
      .tune("speed", {.sd = 9, .drift = 1e-9});
  twin.input("voltage").sensor("speed", 1e-9, std::nullopt);
  twin.tune("voltage", {.value = 12});
  twin.take(0, 0, 12);
  for (int i = 0; i < 1'000'000; ++i) twin.take(100 + i * 1e-3, 1, 1200.0 / 7);
  const Eigen::Matrix3d p(twin.state().belief().covariance.entries().data());
  EXPECT_EQ(p.llt().info(), Eigen::Success) << p;
  EXPECT_NEAR(twin.value("b"), 5e-4, 1e-9);
}

}  // namespace
}  // namespace twind::estimation
