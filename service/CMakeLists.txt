add_subdirectory(files)

add_library(twind_service STATIC
  absences.cpp
  admission.cpp
  alarms/alarm_payload.cpp
  alarms/alarmed_state.cpp
  alarms/foresight.cpp
  announcer.cpp
  desk.cpp
  fleet.cpp
  fleet_forecasts.cpp
  fleet_work.cpp
  forecast/forecast.cpp
  forecast/forecaster.cpp
  forecast/question.cpp
  forecast/rota.cpp
  history.cpp
  info.cpp
  intake.cpp
  intakes.cpp
  limited_log.cpp
  memory.cpp
  outlet.cpp
  past_recorder.cpp
  payloads.cpp
  request_fields.cpp
  requests.cpp
  retrace.cpp
  rollback_window.cpp
  service.cpp
  service_files.cpp
  set_aside.cpp
  shard.cpp
  stamper.cpp
  topics.cpp
  twin.cpp
  twin_spec.cpp
  usual_gap.cpp
  watched_state.cpp)
target_link_libraries(twind_service
  PUBLIC twind_kernel twind_equations twind_ingest nlohmann_json::nlohmann_json
  PRIVATE twind_line absl::strings spdlog::spdlog)
