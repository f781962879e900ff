// A Python extension that takes and returns Taper's tensors:
//
//   import my_ops, taper
//   my_ops.ramp(taper.tensor([-1.0, 2.0], requires_grad=True), slope=3).sum().backward()
//   weight, loss = my_ops.fit(x, y, steps=200)

#include <torch/extension.h>

namespace {

using torch::Tensor;
using torch::autograd::AutogradContext;
using torch::autograd::variable_list;

// An op with a loop and a gradient of its own.
struct Ramp : torch::autograd::Function<Ramp> {
  static Tensor forward(AutogradContext* context, const Tensor& x, double slope) {
    TORCH_CHECK_VALUE(slope > 0, "ramp: the slope must be positive, but it is ", slope);
    TORCH_CHECK(x.is_cpu(), "ramp: needs a tensor on the CPU");
    const Tensor dense = x.resolve_neg().contiguous(), result = torch::empty_like(dense);
    AT_DISPATCH_FLOATING_TYPES(x.scalar_type(), "ramp", [&] {
      const scalar_t* from = dense.data_ptr<scalar_t>();
      scalar_t* to = result.data_ptr<scalar_t>();
      for (int64_t i = 0; i < x.numel(); ++i) to[i] = from[i] > 0 ? from[i] * slope : 0;
    });
    context->save_for_backward({x});
    context->saved_data["slope"] = slope;
    return result;
  }

  static variable_list backward(AutogradContext* context, variable_list grads) {
    const Tensor x = context->get_saved_variables()[0];
    return {grads[0] * (x > 0) * context->saved_data["slope"].toDouble(), Tensor()};
  }
};

// Training stays in C++. Python hands over the data and gets the weight and the loss back.
std::tuple<Tensor, double> fit(const Tensor& x, const Tensor& y, int steps) {
  torch::nn::Linear model(torch::nn::LinearOptions(x.size(1), y.size(1)).bias(false));
  torch::optim::SGD optimizer(model->parameters(), 0.1);
  for (int step = 0; step < steps; ++step) {
    optimizer.zero_grad();
    torch::mse_loss(model(x), y).backward();
    optimizer.step();
  }
  return {model->weight.detach(), torch::mse_loss(model(x), y).item<double>()};
}

}  // namespace

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  m.def(
      "ramp", [](const Tensor& x, double slope) { return Ramp::apply(x, slope); }, py::arg("x"),
      py::arg("slope") = 1.0);
  // Other Python threads run meanwhile.
  m.def("fit", fit, py::arg("x"), py::arg("y"), py::arg("steps") = 100,
        py::call_guard<py::gil_scoped_release>());
}
