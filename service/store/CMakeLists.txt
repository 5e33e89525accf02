find_package(SQLite3 3.35 REQUIRED)
find_package(SQLiteCpp REQUIRED)
find_package(ZLIB REQUIRED)

add_library(twind_store STATIC
  blob.cpp codec.cpp file.cpp format.cpp keeper.cpp past_table.cpp reshard.cpp shard_mark.cpp
  writer.cpp)
target_link_libraries(twind_store
  PUBLIC twind_service
  PRIVATE SQLiteCpp Boost::headers spdlog::spdlog Threads::Threads ZLIB::ZLIB)
