# What find_package(Taper) defines. Every path is relative to this file, so an installation can move.
#
#   Taper::taper               libtaper.so and the headers
#   Taper::static              libtaper.a in its place
#   Taper::distributed         libtaper_distributed.so too, which loads MPI
#   Taper::precompiled_header  Precompiles <torch/torch.h> for the target that links it
#
# With TAPER_PRECOMPILE_HEADER on, the libraries bring the precompiled header along.

if(CMAKE_VERSION VERSION_LESS 3.16)
  set(Taper_FOUND FALSE)
  set(Taper_NOT_FOUND_MESSAGE "Taper needs CMake 3.16 or later, and this is ${CMAKE_VERSION}.")
  return()
endif()

get_filename_component(Taper_PREFIX "${CMAKE_CURRENT_LIST_DIR}" REALPATH)
get_filename_component(Taper_PREFIX "${Taper_PREFIX}/../../.." ABSOLUTE)

function(_taper_add_library name type file)
  add_library(${name} ${type} IMPORTED)
  set_target_properties(${name} PROPERTIES
    IMPORTED_LOCATION "${Taper_PREFIX}/lib/${file}"
    INTERFACE_COMPILE_FEATURES cxx_std_17
    INTERFACE_INCLUDE_DIRECTORIES "${Taper_PREFIX}/include"
    INTERFACE_LINK_LIBRARIES "${ARGN}")
endfunction()

function(_taper_add_targets)
  add_library(Taper::precompiled_header INTERFACE IMPORTED)
  set_target_properties(Taper::precompiled_header PROPERTIES
    INTERFACE_PRECOMPILE_HEADERS "$<$<COMPILE_LANGUAGE:CXX>:${Taper_PREFIX}/include/torch/torch.h>")

  # A program must link and load Taper's libstdc++, which may be newer than its compiler's. The flags
  # are among the libraries, because in older projects link options do not pass through a static
  # library. `cmake --install` removes lib from a program's run path, but not this spelling of it.
  set(common -pthread)
  foreach(folder "${Taper_PREFIX}/lib/taper" "${Taper_PREFIX}/lib/taper/..")
    list(APPEND common "-L\"${folder}\"" "-Wl,-rpath,\"${folder}\"")
  endforeach()
  if(TAPER_PRECOMPILE_HEADER)
    list(APPEND common Taper::precompiled_header)
  endif()

  file(STRINGS "${Taper_PREFIX}/lib/pkgconfig/taper.pc" dependencies REGEX "^Libs.private:")
  string(REGEX MATCHALL "-l[^ ]+" dependencies "${dependencies}")

  _taper_add_library(Taper::taper SHARED libtaper.so ${common})
  _taper_add_library(Taper::static STATIC libtaper.a ${common} ${dependencies})
  _taper_add_library(Taper::distributed SHARED libtaper_distributed.so Taper::taper)
endfunction()

if(NOT TARGET Taper::taper)
  _taper_add_targets()
endif()
