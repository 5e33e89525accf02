# Runs while installing, since only then are the program built and the prefix known for certain.
# `program` is the built twind, and `scratch` a folder for what is made here.

get_filename_component(prefix "${CMAKE_INSTALL_PREFIX}" ABSOLUTE)
if(prefix STREQUAL "/usr")
  set(settings /etc/twind)
else()
  set(settings "${prefix}/etc/twind")
endif()
set(systemd "${CMAKE_CURRENT_LIST_DIR}/../deploy/systemd")

execute_process(COMMAND "${program}" --manual COMMAND gzip -9n
                OUTPUT_FILE "${scratch}/twind.1.gz" COMMAND_ERROR_IS_FATAL ANY)
file(INSTALL "${scratch}/twind.1.gz" DESTINATION "${prefix}/share/man/man1")

configure_file("${systemd}/twind.service.in" "${scratch}/twind.service" @ONLY)
file(INSTALL "${scratch}/twind.service" DESTINATION "${prefix}/lib/systemd/system")

file(MAKE_DIRECTORY "$ENV{DESTDIR}${settings}/twins" "$ENV{DESTDIR}${settings}/models")
if(NOT EXISTS "$ENV{DESTDIR}${settings}/twind.env")
  file(INSTALL "${systemd}/twind.env" DESTINATION "${settings}")
endif()
