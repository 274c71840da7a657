#include "rdmawatch/base/process.hpp"
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>
#include <cstdint>
#include <span>

namespace rdmawatch {

void release_startup_pages() {
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* /*context*/) {
        const auto page = static_cast<std::uintptr_t>(sysconf(_SC_PAGESIZE));
        for (const auto& segment : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
          // A writable segment has changes that exist nowhere else.
          if (segment.p_type != PT_LOAD || (segment.p_flags & PF_W) != 0) continue;
          const std::uintptr_t start = object->dlpi_addr + segment.p_vaddr;
          const std::uintptr_t first = (start + page - 1) / page * page;
          const std::uintptr_t end = (start + segment.p_memsz) / page * page;
          // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
          if (end > first) madvise(reinterpret_cast<void*>(first), end - first, MADV_DONTNEED);
        }
        return 0;
      },
      nullptr);
}

}  // namespace rdmawatch
