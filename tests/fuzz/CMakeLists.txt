# Only the rooms that parse are instrumented, so that the unit tests can share the build and stay quick.
foreach(room base sources fabric probe daemon)
  target_compile_options(${room} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()

add_executable(fuzz targets.cpp ../unit/support/fake_fabric.cpp)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(fuzz PRIVATE ../unit)
target_link_libraries(fuzz PRIVATE daemon)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
