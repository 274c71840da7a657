#include "rdmawatch/http/message.hpp"

#define ZLIB_CONST
#include <fmt/format.h>
#include <zlib.h>

#include <utility>
#include "rdmawatch/base/text.hpp"

namespace rdmawatch::http {
namespace {

std::string percent_decode(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte =
        text[i] == '%' && i + 2 < text.size() ? parse_unsigned(text.substr(i + 1, 2), 16) : std::nullopt;
    decoded += byte ? static_cast<char>(*byte) : text[i] == '+' ? ' ' : text[i];
    if (byte) i += 2;
  }
  return decoded;
}

}  // namespace

void parse_target(std::string_view target, Request& request) {
  const auto mark = target.find('?');
  request.path = target.substr(0, mark);
  if (mark == std::string_view::npos) return;
  for (const std::string_view pair : split(target.substr(mark + 1), '&')) {
    const auto equals = std::min(pair.find('='), pair.size());
    request.query[percent_decode(pair.substr(0, equals))] =
        percent_decode(pair.substr(std::min(equals + 1, pair.size())));
  }
}

std::string format_target(const std::string& path, const Query& query) {
  std::string target = path;
  char separator = '?';
  for (const auto& [key, value] : query) {
    target += std::exchange(separator, '&') + key + "=";
    for (const char letter : value) {
      const auto byte = static_cast<unsigned char>(letter);
      target += std::isalnum(byte) != 0 ? std::string(1, letter) : fmt::format("%{:02X}", byte);
    }
  }
  return target;
}

bool accepts_gzip(std::string_view accept_encoding) {
  bool by_wildcard = false;
  const std::string header = lowercase(accept_encoding);
  for (const std::string_view item : split(header, ',')) {
    const std::string_view coding = trim(item.substr(0, item.find(';')));
    const auto weight_at = item.find("q=");
    std::string_view weight = weight_at == std::string_view::npos ? "1" : item.substr(weight_at + 2);
    const bool allowed = take_number(weight) > 0.0;
    if (coding == "gzip") return allowed;
    if (coding == "*") by_wildcard = allowed;
  }
  return by_wildcard;
}

Response whole(Response response) {
  if (response.document) response.body = std::exchange(response.document, nullptr)->text();
  while (response.more) {
    std::string part;
    response.more([&](const Result<std::string>& next) { part = next.value_or(""); });
    response.body += part;
    if (part.empty()) response.more = nullptr;
  }
  return response;
}

const std::string& Document::gzipped() const {
  if (gzipped_) return *gzipped_;
  std::string& packed = gzipped_.emplace();
  // Lines repeat their neighbours, so small tables pack nearly as well, and are quicker to set up.
  constexpr int window_bits_with_gzip_header = 13 + 16;
  constexpr int memory_level = 5;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window_bits_with_gzip_header, memory_level,
                   Z_DEFAULT_STRATEGY) != Z_OK)
    return packed;
  stream.next_in = reinterpret_cast<const Bytef*>(text_.data());
  stream.avail_in = static_cast<uInt>(text_.size());
  int outcome = Z_OK;
  while (outcome == Z_OK) {
    packed.resize(packed.size() + text_.size() / 8 + 256);
    stream.next_out = reinterpret_cast<Bytef*>(&packed[stream.total_out]);
    stream.avail_out = static_cast<uInt>(packed.size() - stream.total_out);
    outcome = deflate(&stream, Z_FINISH);
  }
  packed.resize(outcome == Z_STREAM_END ? stream.total_out : 0);
  deflateEnd(&stream);
  return packed;
}

}  // namespace rdmawatch::http
