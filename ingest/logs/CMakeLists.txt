find_library(CSV_LIBRARY csv REQUIRED)

add_library(twind_logs STATIC
  column_name.cpp csv_layout.cpp csv_numbers.cpp csv_splitter.cpp csv_table.cpp csv_writer.cpp
  date_times.cpp input_file.cpp json_text.cpp local_times.cpp log.cpp log_rows.cpp long_log.cpp
  number_times.cpp output_file.cpp recording.cpp row_picker.cpp tag_watch.cpp time_column.cpp
  time_header.cpp time_search.cpp)
target_link_libraries(twind_logs
  PUBLIC twind_ingest
  PRIVATE ${CSV_LIBRARY} absl::strings nlohmann_json::nlohmann_json)
