# Most of a file's time in the compiler and the linter goes to library headers, so files are built in batches.
# A name that is private to a file must therefore be unique in its room.
function(rdmawatch_batch target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ${RDMAWATCH_UNITY} UNITY_BUILD_BATCH_SIZE 16)
  if(NOT RDMAWATCH_UNITY)
    target_precompile_headers(${target} PRIVATE <algorithm> <chrono> <filesystem> <functional> <map> <memory>
                              <optional> <set> <string> <variant> <vector> <fmt/format.h> ${ARGN})
  endif()
endfunction()

# A room is a library built from src/<room>/. It links only the rooms and libraries named here.
# SMALL is for code that seldom runs: it is optimised for size, since the daemon's code is most of its memory.
function(rdmawatch_room name)
  cmake_parse_arguments(ROOM "SMALL" "" "USES;PRIVATE" ${ARGN})
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  add_library(${name} STATIC ${files})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${name} PUBLIC ${ROOM_USES} PRIVATE ${ROOM_PRIVATE})
  if(ROOM_SMALL)
    target_compile_options(${name} PRIVATE $<$<CONFIG:Release>:-Os>)
  endif()
  rdmawatch_batch(${name})
endfunction()
