# Compiler settings shared by every target.

# A sanitizer gets a build type of its own, so that no release flag overrides -Og, which builds twice
# as fast as -O1.
set(CMAKE_CXX_FLAGS_SANITIZE -Og)
if(NOT CMAKE_BUILD_TYPE AND TWIND_SANITIZE)
  set(CMAKE_BUILD_TYPE Sanitize CACHE STRING "" FORCE)
elseif(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include_directories(${PROJECT_SOURCE_DIR})

# Without fused multiply-adds, a result does not depend on the vector width that computed it.
add_compile_options(-Wall -Wextra -Wshadow -ffp-contract=off -fno-math-errno)

if(TWIND_WERROR)
  add_compile_options(-Werror)
endif()

if(TWIND_SANITIZE)
  add_compile_options(-fsanitize=${TWIND_SANITIZE} -fno-sanitize-recover=all
                      -fno-omit-frame-pointer -g1 -D_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${TWIND_SANITIZE})
endif()

# Numerical code that is not inlined runs so slowly that optimising it pays, where most tests run.
function(twind_optimise_when_sanitized)
  if(TWIND_SANITIZE MATCHES address)
    set_property(TARGET ${ARGN} APPEND PROPERTY COMPILE_OPTIONS -O1)
  endif()
endfunction()
