#pragma once

#include "rdmawatch/http/message.hpp"
#include "rdmawatch/service/background_thread.hpp"

namespace rdmawatch {

// An answer that is too slow to make on the event loop and too large to make for each client. It is rendered
// when it is first asked for, and kept until it is out of date.
class SharedDocument {
 public:
  using Take = std::function<void(std::shared_ptr<const http::Document>)>;
  using Render = std::function<std::string()>;

  // `prepare` runs on the loop, and takes what its result will need on the other thread.
  SharedDocument(BackgroundThread& thread, std::function<Render()> prepare)
      : thread_(thread), prepare_(std::move(prepare)) {}

  void get(bool gzipped, Take take);
  void invalidate();

 private:
  struct Rendition {
    std::shared_ptr<const http::Document> document;
    bool gzipped = false;
  };

  void render_for_waiting();

  BackgroundThread& thread_;
  std::function<Render()> prepare_;
  Rendition kept_;
  std::vector<std::pair<bool, Take>> waiting_;
  bool rendering_ = false;
  bool outdated_ = false;  // what is being rendered
};

}  // namespace rdmawatch
