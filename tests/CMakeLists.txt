find_package(GTest REQUIRED)
include(GoogleTest)

# twind_tests(NAME SOURCES ... LIBRARIES ...) builds one test program and registers its tests.
function(twind_tests name)
  cmake_parse_arguments(ARG "" "" "SOURCES;LIBRARIES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_LIBRARIES} GTest::gmock GTest::gtest_main)
  target_compile_definitions(${name} PRIVATE TWIND_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  # Optimising test bodies costs more build time than it saves in running them.
  target_compile_options(${name} PRIVATE -O0)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST PROPERTIES TIMEOUT 300)
endfunction()

add_subdirectory(support)
add_subdirectory(sim_core)
add_subdirectory(estimation)
add_subdirectory(ingest)
add_subdirectory(ingest/mqtt)
add_subdirectory(service)
add_subdirectory(tools)
add_subdirectory(tools/plot)
add_subdirectory(end_to_end)
