# The version is that of the LibTorch which Taper follows.
file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/../../../include/taper/aten/core/version.h" line
  REGEX "^#define TORCH_VERSION ")
string(REGEX MATCH "[0-9.]+" PACKAGE_VERSION "${line}")
include("${CMAKE_CURRENT_LIST_DIR}/../Taper/offer_version.cmake")
