// GPT-2, with the names and shapes that Hugging Face gives its weights.
#pragma once

#include <torch/torch.h>

#include <filesystem>
#include <vector>

namespace gpt2 {

/// The defaults make a small model of bytes.
struct Config {
  int64_t vocabulary = 256;
  int64_t positions = 128;
  int64_t width = 128;
  int64_t layers = 4;
  int64_t heads = 4;
  double epsilon = 1e-5;
  double dropout = 0;
};

Config read_config(const std::filesystem::path& file);
void write_config(const Config& config, const std::filesystem::path& file);

/// A weight of [rows, columns]: a table to look rows up in or, with a bias, a linear layer.
struct Matrix : torch::nn::Module {
  Matrix(int64_t rows, int64_t columns, bool has_bias);
  torch::Tensor forward(const torch::Tensor& x) const;

  torch::Tensor weight, bias;
};

/// The keys and values of the tokens so far, which spare a layer from computing them again.
struct Memory {
  torch::Tensor keys, values;
};

struct Block : torch::nn::Module {
  explicit Block(const Config& config);
  torch::Tensor forward(torch::Tensor x, Memory* memory);

 private:
  torch::Tensor attend(const torch::Tensor& x, Memory* memory) const;

  Config config_;
  torch::nn::LayerNorm attention_norm_{nullptr}, mlp_norm_{nullptr};
  std::shared_ptr<Matrix> split_, merge_, widen_, narrow_;
};

struct Model : torch::nn::Module {
  /// Its weights are unset until `initialize` or `load_pretrained`.
  explicit Model(const Config& config);
  void initialize();
  void load_pretrained(const std::filesystem::path& folder);

  /// From tokens of [batch, length] to scores for the next ones, of [batch, length, vocabulary].
  /// With a `memory`, which starts empty, they follow those of earlier calls and only the last is
  /// scored.
  torch::Tensor forward(const torch::Tensor& tokens, std::vector<Memory>* memory = nullptr);

  /// How badly it predicts each token of [batch, length] from those before it.
  torch::Tensor loss(const torch::Tensor& tokens);

  const Config config;

 private:
  std::shared_ptr<Matrix> tokens_, positions_;
  std::vector<std::shared_ptr<Block>> blocks_;
  torch::nn::LayerNorm norm_{nullptr};
};

}  // namespace gpt2
