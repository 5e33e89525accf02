# Sources are compiled a folder or a few at a time, so that library headers are parsed and their
# templates instantiated once for all of them. Names in anonymous namespaces must therefore be
# unique within a batch. For quick rebuilds of one file, configure with -DCMAKE_UNITY_BUILD=OFF.
option(CMAKE_UNITY_BUILD "Compile sources in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# GCC takes a source that a batch includes for a header, where a private type would be a mistake.
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-Wno-subobject-linkage>)
endif()

# twind_batch(TARGET FOLDER...) gives the target every source in the folders, as one batch,
# but for those in the directory property TWIND_ELSEWHERE.
function(twind_batch target)
  list(TRANSFORM ARGN APPEND /*.cpp OUTPUT_VARIABLE patterns)
  file(GLOB sources CONFIGURE_DEPENDS ${patterns})
  get_property(elsewhere DIRECTORY PROPERTY TWIND_ELSEWHERE)
  list(REMOVE_ITEM sources ${elsewhere})
  string(MAKE_C_IDENTIFIER ${ARGV1} name)
  target_sources(${target} PRIVATE ${sources})
  set_source_files_properties(${sources} PROPERTIES UNITY_GROUP ${name})
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
endfunction()

# twind_alone(SOURCE...) takes sources that are slow to compile out of their batches.
function(twind_alone)
  set_source_files_properties(${ARGN} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
