cmake_minimum_required(VERSION 3.22)

find_program(CCACHE ccache)
if(CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # In depend mode, a miss does not run the preprocessor a second time.
  set(CMAKE_CXX_COMPILER_LAUNCHER
    env CCACHE_DEPEND=1 CCACHE_SLOPPINESS=pch_defines,time_macros ${CCACHE})
endif()

project(twind VERSION 0.1.0 DESCRIPTION "A real-time digital-twin daemon" LANGUAGES CXX)

option(TWIND_TESTS "Build the tests and benchmarks" ON)
option(TWIND_WERROR "Treat warnings as errors" OFF)
set(TWIND_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

include(cmake/settings.cmake)
include(cmake/precompile.cmake)
include(cmake/unity.cmake)
include(cmake/embed.cmake)

find_package(absl REQUIRED)
find_package(Boost 1.74 REQUIRED)
find_package(CLI11 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PahoMqttCpp REQUIRED)
find_package(spdlog REQUIRED)
find_package(SQLite3 3.35 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(ZLIB REQUIRED)

# Each layer may use only those before it (docs/architecture.md).
add_subdirectory(sim_core)
add_subdirectory(estimation)
add_subdirectory(ingest)
add_subdirectory(service)
add_subdirectory(tools)

twind_optimise_when_sanitized(twind_sim_core twind_estimation)

if(TWIND_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tools/benchmarks EXCLUDE_FROM_ALL)
endif()

twind_precompile(twind_headers)
twind_reuse_headers(${PROJECT_SOURCE_DIR} twind_headers)

include(cmake/install.cmake)
