add_library(twind_ingest STATIC
  decimal.cpp
  decoder.cpp
  device_clock.cpp
  field_path.cpp
  jitter_buffer.cpp
  json_document.cpp
  numeric_date.cpp
  pattern_set.cpp
  sieve.cpp
  signal_reader.cpp
  stamp.cpp
  topic_pattern.cpp
  topic_tree.cpp
  value.cpp
  written_date.cpp)
target_link_libraries(twind_ingest
  PUBLIC twind_base absl::time
  PRIVATE absl::flat_hash_map absl::strings Boost::headers nlohmann_json::nlohmann_json)
