# A target's sources are compiled a dozen at a time, so that library headers are parsed and their
# templates instantiated once for all of them. Names in anonymous namespaces must therefore be
# unique within a target. For quick rebuilds of one file, configure with -DCMAKE_UNITY_BUILD=OFF.
option(CMAKE_UNITY_BUILD "Compile each target's sources in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 12)

# GCC takes a source that a batch includes for a header, where a private type would be a mistake.
if(CMAKE_UNITY_BUILD AND CMAKE_CXX_COMPILER_ID STREQUAL GNU)
  add_compile_options(-Wno-subobject-linkage)
endif()
