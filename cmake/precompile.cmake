# Nearly half of a build goes on parsing the same library headers again and again, so they are
# precompiled: once for the product, and once for the tests, which have other flags.

# After a precompiled header, GCC 12 without optimisation cannot compile Eigen's prefetching.
if(CMAKE_BUILD_TYPE STREQUAL Debug)
  set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
endif()

set(twind_common_headers
  <algorithm> <array> <chrono> <cmath> <deque> <filesystem> <functional> <map> <memory> <optional>
  <span> <string> <vector> <fmt/core.h>)

# twind_precompile(TARGET HEADER...) makes an empty library that owns the precompiled headers.
function(twind_precompile target)
  set(empty ${PROJECT_BINARY_DIR}/empty.cpp)
  file(CONFIGURE OUTPUT ${empty} CONTENT "")
  add_library(${target} OBJECT ${empty})
  target_link_libraries(${target} PRIVATE fmt::fmt)
  target_precompile_headers(${target} PRIVATE ${twind_common_headers} ${ARGN})
endfunction()

# Has every target in a folder and below it use the headers of `owner`, unless it has some.
function(twind_reuse_headers folder owner)
  get_property(targets DIRECTORY ${folder} PROPERTY BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(own ${target} PRECOMPILE_HEADERS)
    get_target_property(reused ${target} PRECOMPILE_HEADERS_REUSE_FROM)
    get_target_property(type ${target} TYPE)
    if(NOT own AND NOT reused AND NOT type MATCHES "UTILITY|MODULE_LIBRARY")
      target_link_libraries(${target} PRIVATE fmt::fmt)
      target_precompile_headers(${target} REUSE_FROM ${owner})
    endif()
  endforeach()
  get_property(children DIRECTORY ${folder} PROPERTY SUBDIRECTORIES)
  foreach(child IN LISTS children)
    twind_reuse_headers(${child} ${owner})
  endforeach()
endfunction()
