# Gives Taper, under LibTorch's names, to a project that says find_package(Torch).

# A Taper_DIR in the cache would outlive a change of Torch_DIR.
set(Taper_DIR "${CMAKE_CURRENT_LIST_DIR}/../Taper")
include(CMakeFindDependencyMacro)
find_dependency(Taper CONFIG)

set(TORCH_CXX_FLAGS "")
set(TORCH_INCLUDE_DIRS "${Taper_PREFIX}/include")
set(TORCH_INSTALL_PREFIX "${Taper_PREFIX}")
set(TORCH_LIBRARIES torch)
set(TORCH_LIBRARY "${Taper_PREFIX}/lib/libtaper.so")

# These have a location, because projects ask for $<TARGET_FILE:torch>.
foreach(_taper_name c10 torch torch_cpu torch_cpu_library torch_library)
  if(NOT TARGET ${_taper_name})
    _taper_add_library(${_taper_name} SHARED libtaper.so Taper::taper)
  endif()
endforeach()

set(TORCH_FOUND TRUE)
if(NOT Torch_FIND_QUIETLY)
  message(STATUS "Found Torch ${Torch_VERSION}: Taper ${Taper_VERSION} in ${Taper_PREFIX}")
endif()
