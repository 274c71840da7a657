find_package(Catch2 REQUIRED)

file(GLOB_RECURSE files CONFIGURE_DEPENDS *.cpp)
add_executable(unit_tests ${files})
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_include_directories(unit_tests PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(unit_tests PRIVATE service Catch2::Catch2 PkgConfig::sqlite3 ${RAPIDCHECK})
# Optimising the tests themselves only makes them slow to build.
target_compile_options(unit_tests PRIVATE -O0)
set_source_files_properties(support/files.cpp PROPERTIES COMPILE_DEFINITIONS RDMAWATCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
rdmawatch_batch(unit_tests support/catch.hpp)
set_source_files_properties(support/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

foreach(module base model sources health fabric probe store outputs http config service scenarios golden parity)
  add_test(NAME ${module} COMMAND unit_tests "[${module}]" --warn NoAssertions)
endforeach()
add_test(NAME captures COMMAND unit_tests "[captures]")
set_tests_properties(captures PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED: ")
