// Each read and each write of a scenario is made to fail in turn.
#include <sqlite3.h>
#include <unistd.h>

#include "rdmawatch/simulation/simulator.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/story.hpp"

namespace rdmawatch::test {
namespace {

// Counts down to the one call that fails.
struct Fuse {
  bool blows() { return left-- == 0; }
  bool blown() const { return left < 0; }
  long left = 0;
};

class Unreliable final : public Hardware {
 public:
  Unreliable(std::unique_ptr<Hardware> real, Fuse& fuse) : real_(std::move(real)), fuse_(fuse) {}
  HostInfo host() override { return real_->host(); }
  Result<DeviceList> list(const DeviceFilter& filter, Instant at) override {
    return fuse_.blows() ? system_error("list", EIO) : real_->list(filter, at);
  }
  std::shared_ptr<SourceReader> open(Source source) override {
    return std::make_shared<Reader>(real_->open(source), fuse_);
  }

 private:
  struct Reader final : SourceReader {
    Reader(std::shared_ptr<SourceReader> inner, Fuse& shared) : real(std::move(inner)), fuse(shared) {}
    Sample read(const ReadRequest& request, Instant at) override {
      return fuse.blows() ? Sample{system_error("read", EIO)} : real->read(request, at);
    }
    std::shared_ptr<SourceReader> real;
    Fuse& fuse;
  };

  std::unique_ptr<Hardware> real_;
  Fuse& fuse_;
};

Fuse write_fuse;

ssize_t unreliable_write(int descriptor, const void* data, std::size_t size, off64_t offset) {
  if (!write_fuse.blows()) return pwrite64(descriptor, data, size, offset);
  errno = EIO;
  return -1;
}

}  // namespace

TEST_CASE("whichever read fails, the same alert fires and no other", "[service]") {
  const Config config = config_of("devices: {include: [mlx5_0, mlx5_4]}\nintervals: {state: 10s}");
  Scenario scenario;
  scenario.steps = {
      {1min, [](SimulatedNode& node) { node.port("mlx5_0").pma["symbol_error"].per_second = 0.5; }}};
  long failed = 0;
  for (Fuse fuse{-1}; fuse.blown(); ++failed) {
    fuse = {failed};
    auto real = simulate(scenario, story_start.mono, {});
    const Listing devices = real->list(config.health.filter, story_start)->admitted;
    Unreliable hardware(std::move(real), fuse);
    NodeEngine engine(config, hardware.host(), devices, nullptr, story_start);
    Poller poller(hardware, engine, story_start);
    fast_forward(poller, engine, story_start, story_start.mono + 2min);
    INFO("read " << failed);
    CHECK(names_of(engine.health().alerts()) == Names{"RdmaSymbolErrors mlx5_0/1 warning"});
  }
  CHECK(failed > 100);
}

TEST_CASE("whichever write fails, the store opens and has all that it reported saved", "[store]") {
  sqlite3_vfs* files = sqlite3_vfs_find(nullptr);
  const auto write_with = [&](sqlite3_syscall_ptr call) {
    REQUIRE(files->xSetSystemCall(files, "pwrite64", call) == SQLITE_OK);
  };
  long failed = 0;
  for (bool blown = true; blown; ++failed) {
    INFO("write " << failed);
    const TempDir folder;
    Names saved;
    std::size_t events = 0;
    {
      write_fuse = {failed};
      write_with(reinterpret_cast<sqlite3_syscall_ptr>(unreliable_write));
      Store store(folder.path());
      static_cast<void>(store.load());
      for (const std::string name : {"first", "second"}) {
        if (store.add_baseline({name,
                                BaselineKind::Manual,
                                story_start.wall,
                                {{{{"pci:1"}}, {"mlx5_0", {{"port_symbol_errors//", 7}}}}}},
                               false))
          saved.insert(name);
        events += store.write({.events = {{.at = story_start.wall, .message = name}}}) ? 1 : 0;
      }
    }
    blown = write_fuse.blown();
    write_with(nullptr);

    Store store(folder.path());
    REQUIRE(store.load());
    CHECK(store.take_notices().empty());
    CHECK(saved.size() + events >= 3);
    CHECK(store.events({})->size() == events);
    for (const std::string& name : saved)
      CHECK(store.baseline(name)->units.begin()->second.totals.at("port_symbol_errors//") == 7);
  }
  CHECK(failed > 20);
}

}  // namespace rdmawatch::test
