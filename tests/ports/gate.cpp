#include "gate.hpp"

namespace ports {
namespace {

bool has_wrong_key(const Request& request, std::string_view name) {
  const std::uint64_t key = request.target.settings().integer(name);
  return key != 0 && key != get(request.mad, header::key);
}

unsigned redirect_lid(const Request& request) {
  return static_cast<unsigned>(request.target.settings().integer("redirect_lid", request.target_lid));
}

Outcome admit_redirected(const Request& request) {
  const Settings settings = request.target.settings();
  if (!settings.has("redirect_qp") || request.queue_pair != settings.integer("redirect_qp") ||
      request.queue_key != settings.integer("redirect_q_key"))
    return Outcome::WrongAddress;
  if (((request.p_key ^ settings.integer("redirect_p_key")) & partition_bits) != 0) return Outcome::WrongPKey;
  return request.service_level == settings.integer("redirect_sl") ? Outcome::Passed
                                                                  : Outcome::WrongServiceLevel;
}

}  // namespace

Outcome Gate::admit(Request& request) {
  request.target_lid = request.lid;
  if (!request.smp()) return admit_general(request);
  request.target = request.management_class() == directed ? cabling_.at_route(route_of(request.mad))
                                                          : cabling_.at_lid(request.lid);
  return has_wrong_key(request, "m_key") ? Outcome::WrongMKey : Outcome::Passed;
}

Outcome Gate::admit_general(Request& request) {
  const auto home = redirects_.find({request.lid, request.queue_pair});
  const bool redirected = request.management_class() == performance && home != redirects_.end();
  request.target = redirected ? home->second.end : cabling_.at_lid(request.lid);
  if (redirected) request.target_lid = home->second.lid;
  if (!partitions_.admits(request)) return Outcome::WrongPKey;
  if (redirected) return admit_redirected(request);

  // A Q_Key with its top bit set stands for the sender's own, which is the right one.
  if (request.queue_pair != 1 || request.queue_key >> 31 == 0) return Outcome::WrongAddress;
  const Settings settings = request.target.settings();
  if (request.management_class() != administration &&
      settings.integer("service_level", request.service_level) != request.service_level)
    return Outcome::WrongServiceLevel;
  // NVIDIA's tools ask for GeneralInfo without the key, so firmware must allow that.
  const bool keyless = request.attribute() == attribute::general_info && get(request.mad, header::key) == 0;
  if (request.management_class() == vendor && !keyless && has_wrong_key(request, "vendor_key"))
    return Outcome::WrongVendorKey;
  if (request.management_class() != performance || !settings.has("redirect_qp")) return Outcome::Passed;
  redirects_[{redirect_lid(request), static_cast<unsigned>(settings.integer("redirect_qp"))}] = {
      request.target, request.lid};
  return Outcome::Redirected;
}

Bytes redirection(const Request& request) {
  const Settings settings = request.target.settings();
  Bytes answer = request.empty_answer(status_redirect);
  put(answer, header::attribute, attribute::class_port_info);
  const Span info = data_of(answer);
  put(info, bytes_at(0, 2), 0x0101);
  put(info, {200, 4}, settings.integer("redirect_sl"));
  put(info, bytes_at(28, 2), redirect_lid(request));
  put(info, bytes_at(30, 2), settings.integer("redirect_p_key"));
  put(info, bytes_at(33, 3), settings.integer("redirect_qp"));
  put(info, bytes_at(36, 4), settings.integer("redirect_q_key"));
  return answer;
}

}  // namespace ports
