find_package(GTest REQUIRED)
include(GoogleTest)

# Optimising test bodies costs more build time than it saves in running them. So does checking each
# of their pointers for undefined behaviour, which AddressSanitizer mostly sees as well.
add_compile_options(-O0)
if(TWIND_SANITIZE MATCHES undefined)
  add_compile_options(-fno-sanitize=null,alignment,vptr,pointer-overflow)
endif()
twind_precompile(twind_test_headers <gmock/gmock.h> <nlohmann/json.hpp>)
target_link_libraries(twind_test_headers PRIVATE GTest::gmock)

enable_language(C)
add_library(test_fmus MODULE fmus/interface.c fmus/models.c)
target_link_libraries(test_fmus PRIVATE m)
set_target_properties(test_fmus PROPERTIES UNITY_BUILD OFF)

add_library(twind_test_support STATIC)
twind_batch(twind_test_support support)
target_link_libraries(twind_test_support PUBLIC twind_mqtt twind_process twind_service GTest::gmock)
target_compile_definitions(twind_test_support PUBLIC TWIND_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(twind_test_support PRIVATE ${LIBZIP})
target_compile_definitions(twind_test_support PRIVATE
  TWIND_TEST_FMUS="$<TARGET_FILE:test_fmus>" TWIND_PROCESSOR="${CMAKE_SYSTEM_PROCESSOR}")
add_dependencies(twind_test_support test_fmus)
target_precompile_headers(twind_test_support REUSE_FROM twind_test_headers)

# tools/test.sh builds each group once: `unit` under the sanitizers, and `release` without.
add_custom_target(unit_tests)
add_custom_target(release_tests)

# twind_tests(NAME GROUP LIBRARY...) makes one test program. The target GROUP_tests builds it, and
# `ctest -L GROUP` runs it.
function(twind_tests name group)
  add_executable(${name})
  target_link_libraries(${name}
    PRIVATE ${ARGN} twind_test_support spdlog::spdlog GTest::gtest_main)
  target_precompile_headers(${name} REUSE_FROM twind_test_headers)
  if(TARGET ${group}_tests)
    add_dependencies(${group}_tests ${name})
  endif()
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST
    PROPERTIES TIMEOUT 900 LABELS ${group}.${name}
    ENVIRONMENT TSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/ingest/mqtt/paho.supp)
endfunction()

# These take minutes under a sanitizer, or look at what it hides: the heap, and vectorised loops.
set(optimised
  estimation/adaptation/self_tuning_test.cpp
  estimation/advice/advice_test.cpp
  estimation/ensemble/bands_test.cpp
  estimation/ensemble/block_bootstrap_test.cpp
  estimation/ensemble/screening_test.cpp
  estimation/health/sensor_health_test.cpp
  estimation/identify/likelihood_test.cpp
  ingest/payload/many_signals_test.cpp
  service/diagnosis/isolation_test.cpp
  service/fleet/backlog_simulation_test.cpp
  service/fleet/heap_test.cpp
  service/fleet/load_test.cpp
  service/fleet/threads_test.cpp
  service/fleet/width_test.cpp
  service/twin/strategies_test.cpp
  sim_core/dynamics/vectors_test.cpp
  sim_core/fmi/fmu_memory_test.cpp
  sim_core/units/invariance_test.cpp)
list(TRANSFORM optimised PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/)
set_property(DIRECTORY PROPERTY TWIND_ELSEWHERE ${optimised})
if(NOT TWIND_SANITIZE)
  twind_tests(optimised_tests release twind_offline)
  target_sources(optimised_tests PRIVATE ${optimised})
endif()

twind_tests(sim_core_tests unit)
twind_batch(sim_core_tests sim_core/base sim_core/kernel sim_core/equations sim_core/units)
twind_batch(sim_core_tests sim_core/dynamics sim_core/fmi sim_core/line)

twind_tests(estimation_tests unit twind_offline Eigen3::Eigen)
twind_batch(estimation_tests estimation/*)
# It uses Eigen, and tests are not optimised: see cmake/precompile.cmake.
set_source_files_properties(estimation/filter/closed_form_test.cpp PROPERTIES
  SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

twind_tests(ingest_tests unit ZLIB::ZLIB)
twind_batch(ingest_tests ingest/payload ingest/clocks ingest/logs)
twind_batch(ingest_tests ingest/mqtt)

twind_tests(service_tests unit twind_daemon twind_offline Boost::headers SQLiteCpp)
twind_batch(service_tests service/twin service/fleet service/diagnosis)
twind_batch(service_tests service/ahead service/alarms service/requests service/daemon service/files)
twind_batch(service_tests service/store service/web service/plot)

twind_tests(tools_tests unit twind_tools)
twind_batch(tools_tests tools/*)

twind_tests(end_to_end_tests release)
twind_batch(end_to_end_tests end_to_end)
target_compile_definitions(end_to_end_tests PRIVATE TWIND_BINARY="$<TARGET_FILE:twind>")
add_dependencies(end_to_end_tests twind)

# All that has threads: the MQTT link, the store's writer, the workers, and the pool with its users.
if(TWIND_SANITIZE STREQUAL thread)
  twind_tests(threads threads twind_offline twind_store SQLiteCpp)
  target_sources(threads PRIVATE
    estimation/identify/calibration_test.cpp
    ingest/mqtt/offline_queue_test.cpp
    ingest/mqtt/link_test.cpp
    ingest/mqtt/mock_broker.cpp
    ingest/mqtt/session_test.cpp
    service/daemon/workers_test.cpp
    service/fleet/threads_test.cpp
    service/store/store_test.cpp
    sim_core/base/thread_pool_test.cpp
    ${PROJECT_SOURCE_DIR}/service/daemon/workers.cpp)
endif()

# Short forms of the long trials. How much a kill loses depends on how busy the machine is, so
# only the long form holds that to a second.
set(soak /usr/bin/python3 -B -m tools.soak)
set(small_fleet --twind $<TARGET_FILE:twind> --twins 10)
string(LENGTH "${TWIND_SANITIZE}" sanitized)
add_test(NAME Soak.Kill COMMAND ${soak} kill ${small_fleet} --rounds 3 --most-lost 1min)
add_test(NAME Soak.Endure COMMAND ${soak} endure ${small_fleet} --for 12s --restarts 4
  $<$<BOOL:${sanitized}>:--ignore-memory> COMMAND_EXPAND_LISTS)
set_tests_properties(Soak.Kill Soak.Endure PROPERTIES
  TIMEOUT 900 LABELS release.soak WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

add_test(NAME Manual.Links COMMAND /usr/bin/python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/docs/links_test.py)
set_tests_properties(Manual.Links PROPERTIES LABELS release.docs)

add_subdirectory(fuzz)
