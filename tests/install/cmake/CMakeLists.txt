# The policies are old ones, as in most projects that use LibTorch.
cmake_minimum_required(VERSION 3.10)
project(targets CXX)

function(expect_found expected package)
  find_package(${package} ${ARGN} QUIET)
  if(NOT ${package}_FOUND EQUAL expected)
    message(SEND_ERROR "find_package(${package} ${ARGN}) gave '${${package}_FOUND}'")
  endif()
endfunction()

expect_found(1 Torch 1.12)
expect_found(1 Torch 2.14.1 EXACT)
expect_found(1 Torch 2...2.14.1)
expect_found(0 Torch 2.1 EXACT)
expect_found(0 Torch 2...<2.14.1)
expect_found(0 Torch 2...2.6)
expect_found(0 Torch 3)
expect_found(0 Taper 1000)

find_package(Taper 0.1 REQUIRED)
find_package(Torch REQUIRED)
foreach(path "${TORCH_INCLUDE_DIRS}/torch/torch.h" "${TORCH_INSTALL_PREFIX}/lib" "${TORCH_LIBRARY}")
  if(NOT EXISTS "${path}")
    message(SEND_ERROR "${path} does not exist")
  endif()
endforeach()

add_library(program OBJECT "${PROGRAM}")
target_link_libraries(program PRIVATE Taper::taper Taper::precompiled_header)

# All that `shared` needs must reach it through a static library's private dependencies.
add_library(wrapped STATIC $<TARGET_OBJECTS:program>)
target_link_libraries(wrapped PRIVATE torch torch_cpu c10)
file(WRITE "${CMAKE_BINARY_DIR}/empty.cpp" "")
add_executable(shared "${CMAKE_BINARY_DIR}/empty.cpp")
target_link_libraries(shared wrapped)
install(TARGETS shared DESTINATION bin)

add_executable(static $<TARGET_OBJECTS:program>)
target_link_libraries(static Taper::static)

add_library(on_ranks OBJECT ../on_ranks.cc)
target_link_libraries(on_ranks PRIVATE Taper::distributed)
add_executable(distributed $<TARGET_OBJECTS:on_ranks>)
target_link_libraries(distributed Taper::distributed)
add_executable(old_c10d $<TARGET_OBJECTS:on_ranks>)
target_link_libraries(old_c10d ${TORCH_LIBRARIES} "${TORCH_INSTALL_PREFIX}/lib/libc10d.a")
