#include "subnet.hpp"

#include "overrides.hpp"
#include "responder.hpp"
#include "tables.hpp"

namespace ports {

Fate Subnet::judge(Request& request, bool vl15_full) {
  if (device_settings(request.device).has("guid")) {
    const bool local = request.management_class() == directed && route_of(request.mad).empty();
    request.target_lid = request.lid;
    return {local ? Outcome::Passed : Outcome::OtherSubnet};
  }
  const Outcome admission = gate_.admit(request);
  if (request.smp() && vl15_full) return {Outcome::Vl15};
  if (is_dropped(admission)) return {admission};
  const Treatment treatment = faults_.treat(request);
  if (treatment.silent) return {Outcome::Silent};
  const bool refused = admission == Outcome::Passed && treatment.status != 0;
  return {refused ? Outcome::Status : admission, treatment.status, treatment.not_before};
}

unsigned Subnet::deliver(const std::shared_ptr<const Request>& request, const Fate& fate, Listener listener) {
  if (fate.outcome != Outcome::Passed || responder_takes(*request))
    return answer_here(request, fate, std::move(listener.answered));
  const auto pass_on = [this, request, listener = std::move(listener)](std::optional<Bytes> answer) {
    if (answer && needs_survey(*request, *answer)) {
      listener.transfer_began();
      survey(simulator_, [request, cut = *answer, done = listener.answered](const Survey& found) {
        done(whole_table(*request, cut, found));
      });
      return;
    }
    learn(*request, answer);
    if (answer && request->management_class() == administration) {
      finish_short_answer(*request, *answer);
    } else if (answer) {
      override_answer(*request, *answer);
      disguise(*request, *answer);
    }
    listener.answered(std::move(answer));
  };
  return simulator_.ask(request->target_lid, request->mad, pass_on);
}

// A Get of PortInfo goes in the request's place: it shows whether the node is in reach, and how the port is.
unsigned Subnet::answer_here(const std::shared_ptr<const Request>& request, const Fate& fate,
                             Simulator::Handler done) {
  const End subject = request->subject();
  const bool exists = subject.port <= subject.node->ports;
  const unsigned port = exists ? subject.port : 0;
  const Bytes stand_in = request->management_class() == directed
                             ? smp_by_route(route_of(request->mad), attribute::port_info, port)
                             : smp_by_lid(attribute::port_info, port);
  return simulator_.ask(request->target_lid, stand_in,
                        [request, fate, exists, done = std::move(done)](const std::optional<Bytes>& answer) {
                          auto info = attribute_of(answer);
                          if (!info) return done(std::nullopt);
                          if (fate.outcome == Outcome::Redirected) return done(redirection(*request));
                          if (fate.outcome == Outcome::Status)
                            return done(request->empty_answer(fate.status));
                          if (!exists) return done(request->empty_answer(status_bad_value));
                          override_port_info(request->subject(), *info);
                          done(respond(*request, *info));
                        });
}

void Subnet::learn(const Request& request, const std::optional<Bytes>& answer) {
  const auto data = request.smp() ? attribute_of(answer) : std::nullopt;
  if (!data) return;
  if (request.is(directed, attribute::node_info)) cabling_.learn_node(route_of(request.mad), *data);
  if (!request.target || request.subject() != request.target) return;
  if (request.attribute() == attribute::port_info) cabling_.learn_lids(request.target, *data);
  if (request.attribute() == attribute::p_key_table && (request.modifier() & 0xffff) == 0)
    partitions_.learn(request.target, *data);
}

}  // namespace ports
