#pragma once

#include <array>
#include <cstddef>

/// The coefficients of RODAS (Hairer and Wanner, Solving Ordinary Differential Equations II).
/// Stage i finds its increment u[i] from
///
///     (I/(gamma h) - J) u[i] = f(t + fraction[i] h, y + sum point[i][j] u[j])
///                              + sum coupling[i][j] u[j] / h + time_weight[i] h df/dt.
///
/// The last stage's point is the third-order solution, and its increment both completes the
/// fourth-order one and estimates the error.
namespace twind::rodas4 {

inline constexpr std::size_t kStages = 6;
using Weights = std::array<double, kStages - 1>;

inline constexpr double kGamma = 0.25;
inline constexpr std::array<double, kStages> kFraction{0, 0.386, 0.21, 0.63, 1, 1};
inline constexpr std::array<double, kStages> kTimeWeight{0.25, -0.1043, 0.1035, -0.0362, 0, 0};

inline constexpr std::array<Weights, kStages> kPoint{{
    {},
    {1.544},
    {0.9466785280815826, 0.2557011698983284},
    {3.314825187068521, 2.896124015972201, 0.9986419139977817},
    {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.6878860361058950},
    {1.221224509226641, 6.019134481288629, 12.53708332932087, -0.6878860361058950, 1},
}};

inline constexpr std::array<Weights, kStages> kCoupling{{
    {},
    {-5.6688},
    {-2.430093356833875, -0.2063599157091915},
    {-0.1073529058151375, -9.594562251023355, -20.47028614809616},
    {7.496443313967647, -10.24680431464352, -33.99990352819905, 11.70890893206160},
    {8.083246795921522, -7.981132988064893, -31.52159432874371, 16.31930543123136,
     -6.058818238834054},
}};

/// Dense output: at fraction s, the chord plus s (1 - s) sum (bend[j] + s skew[j]) u[j].
inline constexpr Weights kBend{10.12623508344586, -7.487995877610167, -34.80091861555747,
                               -7.992771707568823, 1.025137723295662};
inline constexpr Weights kSkew{-0.6762803392801253, 6.087714651680015, 16.43084320892478,
                               24.76722511418386, -6.594389125716872};

}  // namespace twind::rodas4
