#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace gpt2 {

/// Byte pair encoding: each word starts as its bytes, and neighbours merge in a learned order.
class Tokenizer {
 public:
  /// Each byte is a token.
  Tokenizer();
  /// Reads tokenizer.json, or else vocab.json and merges.txt.
  explicit Tokenizer(const std::filesystem::path& folder);

  std::vector<int64_t> encode(std::string_view text) const;
  /// The bytes of a token, which may be part of a character.
  const std::string& decode(int64_t token) const { return bytes_.at(token); }

  int64_t size() const { return std::ssize(bytes_); }
  /// The token between documents, or -1.
  int64_t end_of_text() const { return end_of_text_; }

 private:
  struct Merge {
    size_t rank;
    int64_t token;
  };

  void encode_document(std::string_view text, std::vector<int64_t>& tokens) const;
  void encode_word(std::string_view word, std::vector<int64_t>& tokens) const;

  std::vector<std::string> bytes_;
  std::array<int64_t, 256> byte_tokens_{};
  std::map<std::pair<int64_t, int64_t>, Merge> merges_;
  int64_t end_of_text_ = -1;
};

}  // namespace gpt2
