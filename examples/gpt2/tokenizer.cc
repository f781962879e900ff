#include "examples/gpt2/tokenizer.h"

#include <absl/strings/str_split.h>
#include <c10/util/Exception.h>
#include <pcre2.h>

#include <memory>
#include <nlohmann/json.hpp>
#include <queue>

#include "examples/gpt2/text_file.h"

namespace gpt2 {
namespace {

using Json = nlohmann::json;

constexpr char kEndOfText[] = "<|endoftext|>";
constexpr char kWord[] =
    R"('s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+)";

// The files spell each byte as a visible character: itself, or else the next one from U+0100 on.
std::map<std::string, char> bytes_by_spelling() {
  std::map<std::string, char> bytes;
  for (int byte = 0, spare = 256; byte < 256; ++byte) {
    const bool is_visible = (byte > ' ' && byte <= '~') || (byte > 0xa0 && byte != 0xad);
    const auto character = static_cast<char32_t>(is_visible ? byte : spare++);
    bytes[std::filesystem::path(std::u32string{character}).string()] = static_cast<char>(byte);
  }
  return bytes;
}

std::string unspell(const std::string& spelling) {
  static const std::map<std::string, char> kBytes = bytes_by_spelling();
  std::string bytes;
  for (size_t i = 0; i < spelling.size();) {
    const size_t length = static_cast<uint8_t>(spelling[i]) < 0x80 ? 1 : 2;
    const auto found = kBytes.find(spelling.substr(i, length));
    TORCH_CHECK(found != kBytes.end(), "the token ", Json(spelling), " is not spelled in bytes");
    bytes += found->second;
    i += length;
  }
  return bytes;
}

// Has "vocab", from spellings to tokens, and "merges", as "a b" or as ["a", "b"].
Json read_tables(const std::filesystem::path& folder) {
  if (exists(folder / "tokenizer.json") || !exists(folder / "vocab.json")) {
    Json json = Json::parse(read_text(folder / "tokenizer.json"));
    for (const Json& added : json["added_tokens"]) {
      TORCH_CHECK(added.at("content") == kEndOfText, "added tokens are not supported");
      json["model"]["vocab"][kEndOfText] = added.at("id");
    }
    return std::move(json.at("model"));
  }
  std::vector<std::string> lines =
      absl::StrSplit(read_text(folder / "merges.txt"), '\n', absl::SkipEmpty());
  std::erase_if(lines, [](const std::string& line) { return line.starts_with("#version"); });
  return {{"vocab", Json::parse(read_text(folder / "vocab.json"))}, {"merges", lines}};
}

}  // namespace

Tokenizer::Tokenizer() {
  for (int byte = 0; byte < 256; ++byte) {
    bytes_.emplace_back(1, static_cast<char>(byte));
    byte_tokens_[byte] = byte;
  }
}

Tokenizer::Tokenizer(const std::filesystem::path& folder) try {
  const Json tables = read_tables(folder);
  const Json& vocabulary = tables.at("vocab");
  bytes_.resize(vocabulary.size());
  for (const auto& [spelling, token] : vocabulary.items()) {
    TORCH_CHECK(token >= 0 && token < size(), "the token ", Json(spelling), " is out of range");
    bytes_[token] = unspell(spelling);
  }
  for (const auto& [spelling, byte] : bytes_by_spelling()) {
    byte_tokens_[static_cast<uint8_t>(byte)] = vocabulary.at(spelling);
  }
  for (const Json& merge : tables.at("merges")) {
    using Pair = std::pair<std::string, std::string>;
    const auto [left, right] =
        merge.is_string() ? Pair(absl::StrSplit(merge.get<std::string>(), ' ')) : merge.get<Pair>();
    merges_.try_emplace({vocabulary.at(left), vocabulary.at(right)},
                        Merge{merges_.size(), vocabulary.at(left + right)});
  }
  end_of_text_ = vocabulary.value(kEndOfText, -1);
} catch (const std::exception& error) {
  TORCH_CHECK(false, "the tokenizer in ", folder, ": ", error.what());
}

std::vector<int64_t> Tokenizer::encode(std::string_view text) const {
  std::vector<int64_t> tokens;
  if (end_of_text_ < 0) {
    encode_document(text, tokens);
    return tokens;
  }
  for (const std::string_view document : absl::StrSplit(text, kEndOfText)) {
    encode_document(document, tokens);
    tokens.push_back(end_of_text_);
  }
  tokens.pop_back();
  return tokens;
}

void Tokenizer::encode_document(std::string_view text, std::vector<int64_t>& tokens) const {
  static const pcre2_code* const kPattern = [] {
    int error = 0;
    size_t where = 0;
    return pcre2_compile(reinterpret_cast<PCRE2_SPTR>(kWord), PCRE2_ZERO_TERMINATED,
                         PCRE2_UTF | PCRE2_UCP | PCRE2_ANCHORED, &error, &where, nullptr);
  }();
  const std::unique_ptr<pcre2_match_data, decltype(&pcre2_match_data_free)> match(
      pcre2_match_data_create(1, nullptr), pcre2_match_data_free);
  for (size_t start = 0; start < text.size();) {
    // The first match checks all of the text.
    const int status = pcre2_match(kPattern, reinterpret_cast<PCRE2_SPTR>(text.data()), text.size(),
                                   start, start > 0 ? PCRE2_NO_UTF_CHECK : 0, match.get(), nullptr);
    TORCH_CHECK(status > 0, "the text is not UTF-8");
    const size_t end = pcre2_get_ovector_pointer(match.get())[1];
    encode_word(text.substr(start, end - start), tokens);
    start = end;
  }
}

// A queue of the possible merges keeps a word of a million letters from taking hours.
void Tokenizer::encode_word(std::string_view word, std::vector<int64_t>& tokens) const {
  struct Piece {
    int64_t token, previous, next;
  };
  const int64_t end = std::ssize(word);
  std::vector<Piece> pieces;
  for (int64_t i = 0; i < end; ++i) {
    pieces.push_back({byte_tokens_[static_cast<uint8_t>(word[i])], i - 1, i + 1});
  }
  const auto merge_at = [&](int64_t i) -> const Merge* {
    if (i < 0 || pieces[i].next == end) return nullptr;
    const auto found = merges_.find({pieces[i].token, pieces[pieces[i].next].token});
    return found == merges_.end() ? nullptr : &found->second;
  };
  using Candidate = std::pair<size_t, int64_t>;  // A rank and a piece.
  std::priority_queue<Candidate, std::vector<Candidate>, std::greater<>> queue;
  const auto propose = [&](int64_t i) {
    if (const Merge* merge = merge_at(i)) queue.emplace(merge->rank, i);
  };

  for (int64_t i = 0; i < end; ++i) propose(i);
  while (!queue.empty()) {
    const auto [rank, i] = queue.top();
    queue.pop();
    const Merge* merge = merge_at(i);
    if (merge == nullptr || merge->rank != rank) continue;  // One of the two has changed since.
    Piece& absorbed = pieces[pieces[i].next];
    pieces[i].token = merge->token;
    pieces[i].next = std::exchange(absorbed.next, end);
    if (pieces[i].next != end) pieces[pieces[i].next].previous = i;
    propose(pieces[i].previous);
    propose(i);
  }
  for (int64_t i = 0; i < end; i = pieces[i].next) tokens.push_back(pieces[i].token);
}

}  // namespace gpt2
