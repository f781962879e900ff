// Takes the place of onednn.cc in a library that does without oneDNN.
#include "taper/aten/cpu/convolution/onednn.h"

namespace at::cpu::onednn {

bool forward(const ConvProblem&, const ConvForward<float>&) { return false; }
bool forward(const ConvProblem&, const ConvForward<BFloat16>&) { return false; }
bool input_gradient(const ConvProblem&, const ConvBackward<BFloat16>&) { return false; }
bool input_gradient(const ConvProblem&, const ConvBackward<float>&) { return false; }

}  // namespace at::cpu::onednn
