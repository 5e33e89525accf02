find_package(benchmark REQUIRED)

add_executable(benchmarks
  alarm_benchmarks.cpp
  filter_benchmarks.cpp
  forecast_benchmarks.cpp
  heap.cpp
  payload_benchmarks.cpp
  peer_benchmarks.cpp
  service_benchmarks.cpp
  solver_benchmarks.cpp
  width_benchmarks.cpp)
target_link_libraries(benchmarks PRIVATE
  twind_service twind_process benchmark::benchmark_main Eigen3::Eigen ${CMAKE_DL_LIBS})
target_compile_definitions(benchmarks PRIVATE TWIND_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_executable(bare_paho baselines/bare_paho.cpp)
target_link_libraries(bare_paho PRIVATE PahoMqttCpp::paho-mqttpp3)

add_dependencies(benchmarks bare_paho twind)
# In one batch, each case would change what the compiler inlines in the others.
set_target_properties(benchmarks bare_paho PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} UNITY_BUILD OFF)
