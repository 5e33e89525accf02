# What `cmake --install` lays out, and the Debian package that CPack makes of it (docs/guides/install.md).

install(TARGETS twind)

# Slim container images leave out share/doc, so the files that programs read stand beside it. Links
# to them keep the manual's own links working.
install(FILES README.md DESTINATION share/doc/twind)
install(DIRECTORY docs DESTINATION share/doc/twind)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/links)
foreach(folder deploy examples models)
  install(DIRECTORY ${folder} DESTINATION share/twind PATTERN __pycache__ EXCLUDE)
  file(CREATE_LINK ../../twind/${folder} ${PROJECT_BINARY_DIR}/links/${folder} SYMBOLIC)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/links/ DESTINATION share/doc/twind)
install(PROGRAMS examples/motor/publish_motor.sh DESTINATION share/twind/examples/motor)

install(CODE "
  set(program \"$<TARGET_FILE:twind>\")
  set(scratch \"${PROJECT_BINARY_DIR}\")
  include(\"${PROJECT_SOURCE_DIR}/cmake/install_service.cmake\")")

set(CPACK_GENERATOR DEB)
set(CPACK_SET_DESTDIR ON)
set(CPACK_INSTALL_PREFIX /usr)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The twind project" CACHE STRING "The package's Maintainer field")
set(CPACK_PACKAGE_DESCRIPTION
  "twind keeps a model in step with a real machine, from its MQTT telemetry.
It publishes values without their noise, quantities that nothing measures and
learned parameters, each with its uncertainty, and answers what-if forecasts.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# What is needed but not linked: authorities for TLS, the units, the demo's broker and time zones.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, libudunits2-data, mosquitto, tzdata")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS mosquitto-clients)
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA conffiles postinst postrm prerm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/deploy/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
