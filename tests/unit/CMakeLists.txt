find_package(Catch2 REQUIRED)

file(GLOB files CONFIGURE_DEPENDS *.cpp support/*.cpp)
add_executable(unit_tests ${files})
set_target_properties(unit_tests PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
# A batch of their own, since they use the short words of scenarios.
file(GLOB files CONFIGURE_DEPENDS machines/*.cpp)
add_library(machine_tests OBJECT ${files})
add_library(fast_strings OBJECT link/fast_strings.cpp)
target_link_libraries(unit_tests PRIVATE fast_strings machine_tests)
foreach(target unit_tests machine_tests)
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${target} PRIVATE service Catch2::Catch2 PkgConfig::sqlite3 ${RAPIDCHECK})
  # Optimising the tests themselves only makes them slow to build.
  target_compile_options(${target} PRIVATE -O0)
  rdmawatch_batch(${target} support/catch.hpp)
endforeach()
set_source_files_properties(support/files.cpp PROPERTIES COMPILE_DEFINITIONS RDMAWATCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_source_files_properties(support/main.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON SKIP_UNITY_BUILD_INCLUSION ON)

foreach(module base model sources health fabric fleet probe store outputs http config service scenarios machines golden parity)
  add_test(NAME ${module} COMMAND unit_tests "[${module}]" --warn NoAssertions)
endforeach()
# The longest go first, so that none runs alone at the end.
set_tests_properties(scenarios machines PROPERTIES COST 100)
add_test(NAME captures COMMAND unit_tests "[captures]")
set_tests_properties(captures PROPERTIES SKIP_REGULAR_EXPRESSION "SKIPPED: ")
