#include "taper/aten/core/layout.h"

#include <array>
#include <ostream>

namespace c10 {
namespace {

template <class Enum>
using Names = std::array<const char*, static_cast<size_t>(Enum::NumOptions)>;

template <class Enum>
const char* name_of(Enum value, const Names<Enum>& names) {
  const auto index = static_cast<uint8_t>(value);
  return index < names.size() ? names[index] : "Unknown";
}

}  // namespace

std::ostream& operator<<(std::ostream& out, Layout layout) {
  return out << name_of(layout, {"Strided", "Sparse", "SparseCsr", "Mkldnn", "SparseCsc",
                                 "SparseBsr", "SparseBsc", "Jagged"});
}

std::ostream& operator<<(std::ostream& out, MemoryFormat format) {
  return out << name_of(format, {"Contiguous", "Preserve", "ChannelsLast", "ChannelsLast3d"});
}

}  // namespace c10
