find_library(CSV_LIBRARY csv REQUIRED)

add_library(twind_logs STATIC
  csv_layout.cpp csv_numbers.cpp csv_splitter.cpp csv_table.cpp csv_writer.cpp input_file.cpp
  json_text.cpp log.cpp output_file.cpp recording.cpp time_column.cpp)
target_link_libraries(twind_logs PUBLIC twind_ingest PRIVATE ${CSV_LIBRARY} nlohmann_json::nlohmann_json)
