#pragma once

#include "rdmawatch/service/node/engine.hpp"

namespace rdmawatch::api {

// Hands over the stored rows, with only the wanted series.
Status read_rows(Store& store, const HistoryQuery& query,
                 const std::function<bool(const std::string&)>& wanted,
                 const std::function<void(const HistoryRow&)>& take);
// Those that the store does not have yet.
std::vector<HistoryRow> unsaved_rows(NodeEngine& engine);

}  // namespace rdmawatch::api
