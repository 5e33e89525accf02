find_package(benchmark REQUIRED)

add_executable(benchmarks forecast_benchmarks.cpp kernel_benchmarks.cpp service_benchmarks.cpp)
target_link_libraries(benchmarks PRIVATE
  twind_estimation twind_model_files twind_service twind_twin_files twind_process
  benchmark::benchmark_main Eigen3::Eigen)
set_target_properties(benchmarks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
