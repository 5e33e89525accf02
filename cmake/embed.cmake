include_guard()

# twind_embed(TARGET OUTPUT FILES...) lets TARGET's sources #include "OUTPUT", which lists the text
# files as `{"stem", "text"},` for an array's initialiser. Editing one of them renews the list.
function(twind_embed target output)
  set(entries "")
  foreach(path IN LISTS ARGN)
    get_filename_component(stem "${path}" NAME_WLE)
    file(READ "${path}" text)
    string(APPEND entries "{\"${stem}\", R\"twind_embedded(${text})twind_embedded\"},\n")
  endforeach()
  set(folder "${CMAKE_CURRENT_BINARY_DIR}/embedded")
  file(CONFIGURE OUTPUT "${folder}/${output}" CONTENT "@entries@" @ONLY)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
  target_include_directories(${target} PRIVATE "${folder}")
endfunction()
