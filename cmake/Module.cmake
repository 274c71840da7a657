# Most of a file's time in the compiler and the linter goes to library headers, so files are built in batches.
# A name that is private to a file must therefore be unique in its module.
function(rdmawatch_batch target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${RDMAWATCH_UNITY} UNITY_BUILD_BATCH_SIZE 16)
  if(NOT RDMAWATCH_UNITY)
    target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map> <memory>
                              <optional> <set> <string> <variant> <vector> <fmt/format.h> ${ARGN})
  endif()
endfunction()

# A module is a library built from src/<folder>/, without the subfolders under EXCEPT, which are modules of their own.
# Its target is named after the folder, as fabric_mad. It may call only the modules and libraries named here.
function(rdmawatch_module folder)
  cmake_parse_arguments(MODULE "" "" "EXCEPT;USES;PRIVATE" ${ARGN})
  string(REPLACE / _ name ${folder})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${folder}/*.cpp)
  foreach(subfolder ${MODULE_EXCEPT})
    list(FILTER files EXCLUDE REGEX "/src/${folder}/${subfolder}/")
  endforeach()
  add_library(${name} STATIC ${files})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PUBLIC ${MODULE_USES} PRIVATE ${MODULE_PRIVATE})
  rdmawatch_batch(${name})

  # In the program every module meets every other, so only a link of its own shows what a module really calls.
  if(RDMAWATCH_TESTS AND NOT RDMAWATCH_SANITIZE)
    add_executable(${name}_alone ${PROJECT_SOURCE_DIR}/cmake/empty_main.cpp)
    target_link_libraries(${name}_alone PRIVATE -Wl,--no-gc-sections,--whole-archive ${name} -Wl,--no-whole-archive)
    set_target_properties(${name}_alone PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/alone)
  endif()
endfunction()
