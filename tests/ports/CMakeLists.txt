# Stock tools load the library too, and have no sanitizer's runtime.
add_compile_options(-fno-sanitize=all)
add_link_options(-fno-sanitize=all)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(real_ports SHARED ${sources})
set_target_properties(real_ports PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR}
                                            LINK_DEPENDS ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
target_link_libraries(real_ports PRIVATE PkgConfig::libibumad nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})
target_link_options(real_ports PRIVATE -Wl,--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map)

add_executable(bare_loop ${PROJECT_SOURCE_DIR}/bench/bare_loop.cpp)
set_target_properties(bare_loop PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${CMAKE_BINARY_DIR})
target_link_libraries(bare_loop PRIVATE PkgConfig::libibumad)
