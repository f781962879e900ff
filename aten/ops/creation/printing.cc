// Programs compare and parse printed tensors, so this keeps LibTorch's format to the character, its
// uneven indentation included.

#include "taper/aten/ops/creation/printing.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <iostream>
#include <limits>
#include <string>

namespace at {
namespace {

template <class... Format>
std::string to_text(double value, Format... format) {
  std::array<char, 64> buffer;
  return {buffer.data(), std::to_chars(buffer.begin(), buffer.end(), value, format...).ptr};
}

// The fewest digits that read back as `value`.
std::string shortest_text(double value) {
  const double magnitude = std::abs(value);
  const bool plain = magnitude == 0 || (magnitude >= 1e-4 && magnitude < 1e16);
  return to_text(value, plain ? std::chars_format::fixed : std::chars_format::scientific);
}

// Negative for a magnitude below 0.01.
int digits_before_point(double magnitude) {
  return magnitude == 0 ? 1 : static_cast<int>(std::floor(std::log10(magnitude))) + 1;
}

// The notation, width and common factor of the numbers in one vector or matrix.
class NumberFormat {
 public:
  explicit NumberFormat(ArrayRef<double> values) {
    bool integers = true;
    double largest = 0;
    double smallest = std::numeric_limits<double>::infinity();
    for (const double value : values) {
      if (!std::isfinite(value)) continue;
      integers = integers && value == std::trunc(value);
      largest = std::max(largest, std::abs(value));
      smallest = std::min(smallest, std::abs(value));
    }
    const int most = digits_before_point(largest);
    const int fewest = digits_before_point(std::min(smallest, largest));

    if (integers ? most > 9 : most - fewest > 4) {
      notation_ = std::chars_format::scientific;
      width_ = !integers && std::max(std::abs(most), std::abs(fewest)) > 99 ? 12 : 11;
    } else if (integers) {
      notation_ = std::chars_format::general;
      precision_ = 6;
      width_ = most + 1;
    } else if (most < 0 || most > 5) {
      scale_ = std::pow(10.0, most - 1);
    } else {
      width_ = std::max(most, 1) + 6;
    }
  }

  int64_t width() const { return width_; }
  bool is_scaled() const { return scale_ != 1; }
  std::string scale_line() const { return shortest_text(scale_) + " *\n"; }

  std::string operator()(double value) const {
    const std::string text = to_text(value / scale_, notation_, precision_);
    return std::string(std::max<int64_t>(width_ - std::ssize(text), 0), ' ') + text;
  }

 private:
  std::chars_format notation_ = std::chars_format::fixed;
  int precision_ = 4;
  int64_t width_ = 7;
  double scale_ = 1;
};

void append_vector(std::string& text, ArrayRef<double> values) {
  const NumberFormat format(values);
  if (format.is_scaled()) text += format.scale_line();
  for (const double value : values) text += format(value) + '\n';
}

void append_matrix(std::string& text, ArrayRef<double> values, int64_t columns, int64_t line_width,
                   const std::string& indent) {
  const NumberFormat format(values);
  const int64_t room = std::max<int64_t>(line_width, 0) - std::ssize(indent);
  const int64_t per_line = std::max<int64_t>(room / (format.width() + 1), 1);
  for (int64_t first = 0; first < columns; first += per_line) {
    const int64_t last = std::min(columns, first + per_line);
    if (first > 0) text += '\n';
    if (per_line < columns)
      text += "Columns " + std::to_string(first + 1) + " to " + std::to_string(last) + indent;
    if (format.is_scaled()) text += format.scale_line() + indent;
    for (int64_t row = 0; row < std::ssize(values); row += columns) {
      if (row > 0) text += format.is_scaled() ? indent + ' ' : indent;
      for (int64_t column = first; column < last; ++column) {
        text += format(values[row + column]) + (column + 1 < last ? ' ' : '\n');
      }
    }
  }
}

// Each matrix is headed by its position, counted from 1.
void append_matrices(std::string& text, ArrayRef<double> values, IntArrayRef sizes,
                     int64_t line_width) {
  const int64_t columns = sizes.back();
  const int64_t area = sizes[sizes.size() - 2] * columns;
  for (int64_t start = 0; start < std::ssize(values); start += area) {
    text += start > 0 ? "\n(" : "(";
    int64_t stride = std::ssize(values);
    for (const int64_t size : sizes.slice(0, sizes.size() - 2)) {
      stride /= size;
      text += std::to_string(start / stride % size + 1) + ',';
    }
    text += ".,.) = \n";
    append_matrix(text, values.slice(start, area), columns, line_width, " ");
  }
}

void append_elements(std::string& text, const Tensor& tensor, int64_t line_width) {
  const Tensor host = tensor.detach().to(kCPU, kDouble, /*non_blocking=*/false, /*copy=*/true,
                                         MemoryFormat::Contiguous);
  const ArrayRef<double> values(host.const_data_ptr<double>(), static_cast<size_t>(host.numel()));
  switch (host.dim()) {
    case 0:
      text += shortest_text(values[0]) + '\n';
      return;
    case 1:
      return append_vector(text, values);
    case 2:
      return append_matrix(text, values, host.size(1), line_width, "");
    default:
      return append_matrices(text, values, host.sizes(), line_width);
  }
}

}  // namespace

std::ostream& print(std::ostream& out, const Tensor& tensor, int64_t line_width) {
  if (!tensor.defined()) return out << "[ Tensor (undefined) ]";
  std::string text;
  if (tensor.numel() > 0) append_elements(text, tensor, line_width);
  text += "[ " + tensor.toString() + '{';
  for (int64_t d = 0; d < tensor.dim(); ++d) {
    if (d > 0) text += ',';
    text += std::to_string(tensor.size(d));
  }
  return out << text << "} ]";
}

void print(const Tensor& tensor, int64_t line_width) { print(std::cout, tensor, line_width); }

std::ostream& operator<<(std::ostream& out, const Tensor& tensor) { return print(out, tensor, 80); }

void Tensor::print() const {
  std::cerr << (defined() ? str('[', toString(), ' ', sizes(), "]\n") : "[UndefinedTensor]\n");
}

}  // namespace at
