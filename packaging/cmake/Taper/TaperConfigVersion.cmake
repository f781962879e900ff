file(STRINGS "${CMAKE_CURRENT_LIST_DIR}/../../../lib/pkgconfig/taper.pc" line REGEX "^Version:")
string(REGEX MATCH "[0-9.]+" PACKAGE_VERSION "${line}")
include("${CMAKE_CURRENT_LIST_DIR}/offer_version.cmake")
