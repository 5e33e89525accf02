include(${PROJECT_SOURCE_DIR}/cmake/embed.cmake)

add_library(twind_model_files STATIC bundled_models.cpp model_file.cpp toml_file.cpp toml_value.cpp)
target_link_libraries(twind_model_files PUBLIC twind_equations PRIVATE tomlplusplus::tomlplusplus)

file(GLOB models CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/models/*.toml)
twind_embed(twind_model_files bundled_models.inc ${models})
