#include "taper/autograd/dot.h"

#include <absl/container/flat_hash_map.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>

#include "taper/autograd/graph_walk.h"
#include "taper/autograd/history.h"

namespace torch::autograd {
namespace {

// In a label, Graphviz also expands backslash sequences and HTML's entities.
std::string quoted(const std::vector<std::string>& lines) {
  const auto escape = [](std::string* out, const std::string& line) {
    *out += absl::StrReplaceAll(line, {{"\\", "\\\\"},
                                       {"\"", "\\\""},
                                       {"&", "&amp;"},
                                       {"\n", "\\n"},
                                       {std::string_view("\0", 1), "\\\\0"}});
  };
  return absl::StrCat("\"", absl::StrJoin(lines, "\\n", escape), "\"");
}

std::string shape_of(const InputMetadata& tensor) { return str(tensor.dtype, tensor.sizes); }

class Drawing {
 public:
  explicit Drawing(const NamedTensors& names) {
    for (const auto& [name, tensor] : names) {
      if (const Edge edge = gradient_edge(tensor); edge.is_valid()) {
        names_[edge.function.get()].push_back(name);
      }
    }
  }

  void add_node(Node& node) {
    std::vector<std::string> lines = names_[&node];
    auto* const leaf = dynamic_cast<AccumulateGrad*>(&node);
    if (!leaf) lines.push_back(node.name());
    if (leaf && lines.empty() && !leaf->owner_name().empty()) lines.push_back(leaf->owner_name());
    if (leaf) lines.push_back(shape_of(node.input_metadata(0)));
    const std::string id = id_of(node);
    absl::StrAppend(&text_, "  ", id, " [label=", quoted(lines),
                    leaf ? ", fillcolor=lightblue" : "", "];\n");
    for (const Edge& edge : node.next_edges()) add_arrow(edge, id);
  }

  void add_output(size_t index, const Tensor& output) {
    const std::string id = absl::StrCat("output", index);
    absl::StrAppend(&text_, "  ", id, " [label=", quoted({shape_of(InputMetadata(output))}),
                    ", fillcolor=palegreen];\n");
    add_arrow(gradient_edge(output), id);
  }

  std::string finish() const {
    return absl::StrCat("digraph {\n  node [shape=box, style=filled, fillcolor=white];\n", text_,
                        "}\n");
  }

 private:
  std::string id_of(const Node& node) {
    return absl::StrCat("n", ids_.try_emplace(&node, ids_.size()).first->second);
  }

  // Arrows point the way that data flows in the forward pass.
  void add_arrow(const Edge& from, const std::string& to) {
    if (!from.is_valid()) return;
    absl::StrAppend(&text_, "  ", id_of(*from.function), " -> ", to,
                    " [label=", quoted({shape_of(from.function->input_metadata(from.input_nr))}),
                    "];\n");
  }

  absl::flat_hash_map<const Node*, std::vector<std::string>> names_;
  absl::flat_hash_map<const Node*, size_t> ids_;
  std::string text_;
};

}  // namespace

std::string to_dot(TensorList outputs, const NamedTensors& names) {
  Drawing drawing(names);
  for (size_t i = 0; i < outputs.size(); ++i) {
    TORCH_CHECK(outputs[i].defined(), "to_dot: output ", i, " is undefined");
    drawing.add_output(i, outputs[i]);
  }
  walk_graph(gradient_edges(outputs), [&](Node& node) {
    drawing.add_node(node);
    return true;
  });
  return drawing.finish();
}

}  // namespace torch::autograd
