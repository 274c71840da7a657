#include "faults.hpp"

namespace ports {
namespace {

bool selects(const Settings& rule, const Request& request) {
  const auto allows = [&](std::string_view key, std::uint64_t value) {
    return rule.integer(key, value) == value;
  };
  const Node& node = *request.target.node;
  return allows("node", node.guid) && allows("switches", node.is_switch ? 1 : 0) &&
         (!rule.has("classes") || rule.lists("classes", request.management_class())) &&
         allows("attribute", request.attribute()) && allows("modifier", request.modifier()) &&
         allows("port", request.subject().port);
}

}  // namespace

Treatment Faults::treat(const Request& request) {
  const double time = now();
  Treatment treatment{.not_before = time};
  if (!request.target) return treatment;
  for (const Settings& rule : scenario::whole().objects("rules")) {
    if (!selects(rule, request)) continue;
    Progress& progress = progress_[rule.integer("id")];
    if (progress.requests++ == 0) progress.started = time;
    const double end = progress.started + rule.real("seconds", 1e9);
    if (progress.requests > rule.integer("first", UINT64_MAX) || time >= end) continue;

    treatment.silent |= rule.has("silent");
    treatment.status = static_cast<unsigned>(rule.integer("status", treatment.status));
    if (rule.has("hold")) treatment.not_before = std::max(treatment.not_before, end);
    if (rule.integer("one_at_a_time") != 0) {
      double& busy_until = progress.busy_until[request.target.node];
      treatment.not_before = busy_until = std::max(busy_until, treatment.not_before) + rule.real("delay");
    } else {
      treatment.not_before += rule.real("delay");
    }
  }
  return treatment;
}

}  // namespace ports
