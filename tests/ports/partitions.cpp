#include "partitions.hpp"

namespace ports {

std::optional<PKeys> planted_p_keys(End end) {
  const Settings settings = end.settings();
  if (end != end.addressed() || !settings.has("p_keys")) return std::nullopt;
  const auto keys = settings.reals("p_keys");
  return PKeys(keys.begin(), keys.end());
}

void Partitions::learn(End end, View first_block) {
  known_[end] = keys_in(first_block);
}

std::optional<PKeys> Partitions::table(End end, unsigned lid) {
  if (auto planted = planted_p_keys(end)) return planted;
  if (!known_.contains(end)) {
    const auto block = end == own_
                           ? simulator_.ask_now(permissive_lid, smp_by_route({}, attribute::p_key_table, 0))
                           : simulator_.ask_now(lid, smp_by_lid(attribute::p_key_table, 0));
    if (!block) return std::nullopt;
    learn(end, *block);
  }
  return known_[end];
}

PKeys Partitions::own_table() {
  known_.erase(own_);
  return table(own_, 0).value_or(PKeys{0xffff});
}

bool Partitions::matches(Request& request) {
  const PKeys own = table(own_, 0).value_or(PKeys{0xffff});
  const unsigned sent = request.p_key = request.p_key_index < own.size() ? own[request.p_key_index] : 0;
  const auto theirs = request.target ? table(request.target, request.target_lid) : std::nullopt;
  // A port that is out of reach refuses nothing.
  return !theirs || accepts(*theirs, sent);
}

bool Partitions::admits(Request& request) {
  if (matches(request)) return true;
  // The manager may have changed a table since it was read.
  known_.erase(own_);
  known_.erase(request.target);
  return matches(request);
}

}  // namespace ports
