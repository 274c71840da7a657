#pragma once

#include "rdmawatch/service/fabric/engine.hpp"
#include "rdmawatch/service/routes.hpp"
#include "shared_document.hpp"

namespace rdmawatch {

// The fabric daemon's own answers. On a large subnet each takes up to a second, so a thread of their own
// makes them.
class FabricRoutes {
 public:
  FabricRoutes(EventLoop& loop, FabricEngine& engine);

  Routes routes();
  void wait_until_idle(Duration patience) { static_cast<void>(thread_.wait_until_idle(patience)); }

 private:
  // What the kept page was made from.
  struct PageState {
    Health health = Health::Unknown;
    std::string headline;
    bool blind = false;
    bool operator==(const PageState&) const = default;
  };

  SharedDocument::Render prepare_metrics() const;
  SharedDocument::Render prepare_scan() const;
  SharedDocument::Render prepare_page() const;
  void answer_page(const http::Request& request, const http::Respond& respond);
  // Why there is no report to give.
  std::optional<Error> blindness() const;
  Result<EventSubject> event_subject(const api::Exchange& call) const;

  FabricEngine& engine_;
  DaemonStatus status_;
  PageState page_state_;
  std::vector<Event> timeline_;
  BackgroundThread thread_;
  SharedDocument metrics_;
  SharedDocument page_;
  SharedDocument scan_;
};

}  // namespace rdmawatch
