add_library(twind_check STATIC
  assessment.cpp coverage.cpp driver.cpp fate.cpp input_delay.cpp json_report.cpp linearisation.cpp
  line_report.cpp matrix.cpp observability.cpp
  refinement.cpp sensitivity.cpp step_limits.cpp text_report.cpp)
target_link_libraries(twind_check
  PUBLIC twind_estimation twind_line twind_logs twind_service
  PRIVATE Eigen3::Eigen nlohmann_json::nlohmann_json)
