add_library(twind_process STATIC child_process.cpp private_broker.cpp temp_folder.cpp)
target_link_libraries(twind_process PUBLIC twind_base)
