#include "shared_document.hpp"

#include <algorithm>
#include <utility>

namespace rdmawatch {

void SharedDocument::get(bool gzipped, Take take) {
  if (kept_.document && (kept_.gzipped || !gzipped)) return take(kept_.document);
  waiting_.emplace_back(gzipped, std::move(take));
  if (!rendering_) render_for_waiting();
}

void SharedDocument::invalidate() {
  kept_ = {};
  outdated_ = true;
}

void SharedDocument::render_for_waiting() {
  rendering_ = true;
  outdated_ = false;
  const auto made = std::make_shared<Rendition>(
      Rendition{kept_.document, std::ranges::any_of(waiting_, &std::pair<bool, Take>::first)});
  thread_.run(
      [made, render = made->document ? Render() : prepare_()] {
        if (render) made->document = std::make_shared<http::Document>(render());
        if (made->gzipped) made->document->gzipped();
      },
      [this, made, served = std::exchange(waiting_, {})] {
        if (!outdated_) kept_ = *made;
        for (const auto& [gzipped, take] : served) take(made->document);
        // Those who came meanwhile may have seen a change that this does not show. They share the next.
        for (auto& [gzipped, take] : std::exchange(waiting_, {})) get(gzipped, std::move(take));
        rendering_ = false;
        if (!waiting_.empty()) render_for_waiting();
      });
}

}  // namespace rdmawatch
