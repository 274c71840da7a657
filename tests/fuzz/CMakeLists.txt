# Only the modules that parse are instrumented, so that the unit tests can share the build and stay quick.
foreach(module base node_sources fabric_topology fabric_mad fleet probe config service)
  target_compile_options(${module} PRIVATE -fsanitize=fuzzer-no-link)
endforeach()

add_executable(fuzz targets.cpp ../unit/support/fake_fabric.cpp)
set_target_properties(fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(fuzz PRIVATE ../unit)
target_link_libraries(fuzz PRIVATE service)
target_link_options(fuzz PRIVATE -fsanitize=fuzzer)
