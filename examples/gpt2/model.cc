#include "examples/gpt2/model.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "examples/gpt2/text_file.h"

namespace gpt2 {
namespace {

namespace nn = torch::nn;
using Json = nlohmann::json;
using torch::Tensor;

// What config.json could say otherwise, and this model cannot do.
Json fixed_settings() {
  return {{"model_type", "gpt2"},        {"activation_function", "gelu_new"},
          {"n_inner", nullptr},          {"scale_attn_weights", true},
          {"tie_word_embeddings", true}, {"scale_attn_by_inverse_layer_idx", false}};
}

nn::LayerNorm layer_norm(const Config& config) {
  return nn::LayerNorm(nn::LayerNormOptions({config.width}).eps(config.epsilon));
}

std::shared_ptr<Matrix> linear(int64_t inputs, int64_t outputs) {
  return std::make_shared<Matrix>(inputs, outputs, /*has_bias=*/true);
}

}  // namespace

Config read_config(const std::filesystem::path& file) try {
  const Json json = Json::parse(read_text(file));
  const Json fixed = fixed_settings();
  for (const auto& [key, value] : fixed.items()) {
    TORCH_CHECK(json.value(key, value) == value, file, ": only ", key, " = ", value,
                " is supported");
  }
  const auto count = [&](const char* key, int64_t most) {
    const int64_t number = json.at(key);
    TORCH_CHECK(number >= 1 && number <= most, file, ": ", key, " must be from 1 to ", most);
    return number;
  };
  const Config config{.vocabulary = count("vocab_size", 10'000'000),
                      .positions = count("n_positions", 10'000'000),
                      .width = count("n_embd", 100'000),
                      .layers = count("n_layer", 1000),
                      .heads = count("n_head", 1000),
                      .epsilon = json.value("layer_norm_epsilon", 1e-5),
                      .dropout = json.value("resid_pdrop", 0.1)};
  TORCH_CHECK(config.width % config.heads == 0, file, ": n_head must divide n_embd");
  for (const char* key : {"attn_pdrop", "embd_pdrop"}) {
    TORCH_CHECK(json.value(key, 0.1) == config.dropout, file, ": ", key, " must equal resid_pdrop");
  }
  return config;
} catch (const Json::exception& error) {
  TORCH_CHECK(false, file, ": ", error.what());
}

void write_config(const Config& config, const std::filesystem::path& file) {
  Json json = fixed_settings();
  json.update({{"vocab_size", config.vocabulary},
               {"n_positions", config.positions},
               {"n_embd", config.width},
               {"n_layer", config.layers},
               {"n_head", config.heads},
               {"layer_norm_epsilon", config.epsilon},
               {"attn_pdrop", config.dropout},
               {"embd_pdrop", config.dropout},
               {"resid_pdrop", config.dropout}});
  TORCH_CHECK(std::ofstream(file) << json.dump(2) << std::endl, "cannot write ", file);
}

Matrix::Matrix(int64_t rows, int64_t columns, bool has_bias)
    : weight(register_parameter("weight", torch::empty({rows, columns}))) {
  if (has_bias) bias = register_parameter("bias", torch::zeros(columns));
}

Tensor Matrix::forward(const Tensor& x) const {
  return bias.defined() ? torch::linear(x, weight.t(), bias) : torch::embedding(weight, x);
}

Block::Block(const Config& config) : config_(config) {
  const int64_t width = config.width;
  attention_norm_ = register_module("ln_1", layer_norm(config));
  const auto attention = register_module("attn", std::make_shared<Module>());
  split_ = attention->register_module("c_attn", linear(width, 3 * width));
  merge_ = attention->register_module("c_proj", linear(width, width));
  mlp_norm_ = register_module("ln_2", layer_norm(config));
  const auto mlp = register_module("mlp", std::make_shared<Module>());
  widen_ = mlp->register_module("c_fc", linear(width, 4 * width));
  narrow_ = mlp->register_module("c_proj", linear(4 * width, width));
}

Tensor Block::attend(const Tensor& x, Memory* memory) const {
  // Each of the three is [batch, heads, length, width / heads].
  const auto parts =
      split_->forward(x).unflatten(2, {3, config_.heads, -1}).permute({2, 0, 3, 1, 4}).unbind();
  Tensor keys = parts[1], values = parts[2];
  const bool has_past = memory != nullptr && memory->keys.defined();
  if (has_past) {
    TORCH_CHECK(x.size(1) == 1, "after the first call, a memory takes one token at a time");
    keys = torch::cat({memory->keys, keys}, 2);
    values = torch::cat({memory->values, values}, 2);
  }
  if (memory != nullptr) *memory = {keys, values};
  const Tensor mixed = torch::scaled_dot_product_attention(
      parts[0], keys, values, {}, is_training() ? config_.dropout : 0, /*is_causal=*/!has_past);
  return merge_->forward(mixed.transpose(1, 2).flatten(2));
}

Tensor Block::forward(Tensor x, Memory* memory) {
  x = x + torch::dropout(attend(attention_norm_(x), memory), config_.dropout, is_training());
  const Tensor hidden = torch::gelu(widen_->forward(mlp_norm_(x)), "tanh");
  return x + torch::dropout(narrow_->forward(hidden), config_.dropout, is_training());
}

Model::Model(const Config& config) : config(config) {
  tokens_ =
      register_module("wte", std::make_shared<Matrix>(config.vocabulary, config.width, false));
  positions_ =
      register_module("wpe", std::make_shared<Matrix>(config.positions, config.width, false));
  const auto list = register_module("h", std::make_shared<Module>());
  for (int64_t i = 0; i < config.layers; ++i) {
    blocks_.push_back(list->register_module(std::to_string(i), std::make_shared<Block>(config)));
  }
  norm_ = register_module("ln_f", layer_norm(config));
}

void Model::initialize() {
  for (const Tensor& parameter : parameters()) {
    if (parameter.dim() == 2) nn::init::normal_(parameter, 0, 0.02);
  }
}

void Model::load_pretrained(const std::filesystem::path& folder) {
  torch::serialize::InputArchive archive;
  archive.load_from(folder / "model.safetensors");
  archive.set_transfer(torch::serialize::Transfer::kMove);
  // Some files have the weights under a prefix.
  if (archive.contains("transformer")) archive = archive.child("transformer");
  load(archive);
}

Tensor Model::forward(const Tensor& tokens, std::vector<Memory>* memory) {
  const int64_t past = memory != nullptr && !memory->empty() ? memory->front().keys.size(2) : 0;
  if (memory != nullptr) memory->resize(blocks_.size());
  Tensor x = tokens_->forward(tokens) + positions_->weight.narrow(0, past, tokens.size(1));
  x = torch::dropout(x, config.dropout, is_training());
  for (size_t i = 0; i < blocks_.size(); ++i) {
    x = blocks_[i]->forward(x, memory != nullptr ? &(*memory)[i] : nullptr);
  }
  if (memory != nullptr) x = x.slice(1, -1);
  return torch::linear(norm_(x), tokens_->weight);
}

Tensor Model::loss(const Tensor& tokens) {
  const Tensor scores = forward(tokens.slice(1, 0, -1));
  return nn::functional::cross_entropy(scores.flatten(0, 1), tokens.slice(1, 1).flatten());
}

}  // namespace gpt2
