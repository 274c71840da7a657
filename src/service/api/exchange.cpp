#include "rdmawatch/service/api/exchange.hpp"

#include <unistd.h>

#include <array>
#include "rdmawatch/base/io/log.hpp"
#include "rdmawatch/base/text.hpp"

namespace rdmawatch::api {
namespace {

http::Response error_response(http::StatusCode status, const std::string& message) {
  return {status, to_text({{"error", message}}), "application/json"};
}

}  // namespace

std::optional<std::string> Exchange::text(const std::string& key) const {
  const auto found = query_.find(key);
  return found == query_.end() ? std::nullopt : std::optional(found->second);
}

std::string Exchange::required(const std::string& key) const {
  if (const auto value = text(key)) return *value;
  throw Refused("the parameter '" + key + "' is missing");
}

Duration Exchange::duration(const std::string& key, Duration otherwise, Duration shortest,
                            Duration longest) const {
  const auto written = text(key);
  if (!written) return otherwise;
  const Duration value = accept(parse_duration(*written));
  if (value < shortest || value > longest)
    throw Refused(key + " must be between " + format_duration(shortest) + " and " + format_duration(longest));
  return value;
}

std::pair<WallTime, WallTime> Exchange::period(WallTime usual_since) const {
  const auto moment = [&](const char* key, WallTime otherwise) {
    return text(key) ? accept(parse_moment(*text(key), now.wall)) : otherwise;
  };
  const WallTime until = std::min(moment("until", now.wall), now.wall);
  const WallTime since = moment("since", usual_since - (now.wall - until));
  if (since > until - 1s)
    throw Refused(fmt::format(
        "since ({}) must be at least 1s before {} ({})", format_clock(since, now.wall, Precision::Second),
        text("until") ? "until" : "now", format_clock(until, now.wall, Precision::Second)));
  return {since, until};
}

Selector Exchange::selector() const {
  const auto port = text("port");
  return port ? accept(parse_selector(*port)) : Selector{};
}

void Exchange::answer(Json json) const {
  json["simulated"] = simulated;
  respond_({http::StatusCode::Ok, to_text(json), "application/json"});
}

void Exchange::answer_with(std::shared_ptr<const http::Document> json) const {
  respond_({.content_type = "application/json", .document = std::move(json)});
}

void Exchange::answer_in_parts(StoreQueue& store, PartWriter write_part) const {
  // Each holds a few hundred kilobytes for as long as its client takes.
  constexpr long most_under_way = 16;
  // Counted apart, so that slow readers on the network cannot lock the operator out.
  static const std::array counts{std::make_shared<Done>(), std::make_shared<Done>()};
  const auto& under_way = counts.at(local_user ? 1 : 0);
  const auto writer = std::make_shared<JsonWriter>();
  const StoreQueue::Work<std::string> next_part =
      [writer, write_part = std::make_shared<PartWriter>(std::move(write_part))](
          Store& stored) -> Result<std::string> {
    std::string part;
    do {
      if (const Status written = (*write_part)(stored, *writer); !written) return written.error();
      part = writer->take();
    } while (part.empty());
    return part;
  };
  store.run_if_idle<std::string>(
      next_part, [call = *this, &store, &under_way, writer, next_part](Result<std::string> first) {
        if (!first) return call.fail(first.error());
        http::Response response{http::StatusCode::Ok, std::move(*first), "application/json"};
        if (!writer->finished()) {
          if (under_way.use_count() > most_under_way)
            return call.fail({"too many long answers are being sent; try again", EBUSY});
          response.more = [&store, writer, next_part,
                           place = under_way](const StoreQueue::Then<std::string>& take) {
            if (writer->finished()) return take(std::string());
            store.run<std::string>(next_part, [take](Result<std::string> part) {
              if (!part) log::warning("an answer was cut short: {}", part.error().message);
              take(std::move(part));
            });
          };
        }
        call.respond_(std::move(response));
      });
}

void Exchange::fail(const Error& error) const {
  using enum http::StatusCode;
  const http::StatusCode status = error.code == EINVAL   ? BadRequest
                                  : error.code == ENOENT ? NotFound
                                  : error.code == EPERM  ? Forbidden
                                  : error.code == EEXIST ? Conflict
                                                         : Unavailable;
  respond_(error_response(status, error.message));
}

bool Exchange::admits(const http::Request& request, bool changes) const {
  if (changes && !request.local_user) {
    fail({"changes are accepted only on the Unix socket", EPERM});
  } else if (changes && request.local_user != 0U && request.local_user != geteuid()) {
    fail({"only root and the daemon's user may change anything", EPERM});
  } else if (request.method != (changes ? "POST" : "GET")) {
    respond_(error_response(http::StatusCode::MethodNotAllowed, changes ? "use POST" : "use GET"));
  } else {
    return true;
  }
  return false;
}

void Exchange::refuse_other_parameters(const std::vector<std::string>& known) const {
  for (const auto& [key, value] : query_) {
    if (std::ranges::count(known, key) == 0)
      throw Refused("unknown parameter '" + key + "'; this route takes " +
                    (known.empty() ? "none" : join(known, ", ")));
  }
}

Error no_match(const Exchange& call) {
  return {"no device or port matches " + call.text("port").value_or("*"), ENOENT};
}

}  // namespace rdmawatch::api
