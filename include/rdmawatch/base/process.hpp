#pragma once

namespace rdmawatch {

// Unmaps the code and constants that have been touched so far; what is needed again comes back from the page
// cache. Linking and starting up touch megabytes that a daemon never uses again.
void release_startup_pages();

}  // namespace rdmawatch
