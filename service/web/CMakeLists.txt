include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
find_package(OpenSSL REQUIRED)
find_path(DYGRAPHS dygraph.min.js PATHS /usr/share/javascript/dygraphs REQUIRED)

add_library(twind_web STATIC
  access.cpp chart.cpp http.cpp overview.cpp page_files.cpp recent.cpp routes.cpp server.cpp
  streams.cpp)
target_link_libraries(twind_web
  PUBLIC twind_service
  PRIVATE absl::strings Boost::headers OpenSSL::Crypto Threads::Threads)
target_compile_definitions(twind_web PRIVATE TWIND_VERSION="${PROJECT_VERSION}")

# Beast is slow to compile, and the page is quick: neither should wait for the rest.
set_source_files_properties(page_files.cpp server.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB page CONFIGURE_DEPENDS page/*.html page/*.css page/*.js page/*.svg)
twind_embed(twind_web page_files.inc WITH_EXTENSIONS
  ${page} ${DYGRAPHS}/dygraph.min.js ${DYGRAPHS}/dygraph.min.css)
