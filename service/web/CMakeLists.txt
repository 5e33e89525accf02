find_package(OpenSSL REQUIRED)

add_library(twind_web STATIC access.cpp http.cpp routes.cpp server.cpp)
target_link_libraries(twind_web
  PUBLIC twind_service
  PRIVATE absl::strings Boost::headers OpenSSL::Crypto Threads::Threads)
