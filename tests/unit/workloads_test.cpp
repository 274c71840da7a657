#include "rdmawatch/base/io/file.hpp"
#include "rdmawatch/node/sources/process_owner.hpp"
#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/story.hpp"

namespace rdmawatch::test {

TEST_CASE("a cgroup's path names its job or pod", "[sources]") {
  const std::string uid = "0a1b2c3d-1111-2222-3333-444455556666";
  const std::string in_slice = "0a1b2c3d_1111_2222_3333_444455556666";
  for (const char* text :
       {"3:cpuset:/\n2:freezer:/slurm_gpu07/uid_1000/job_4711/step_0\n0::/system.slice/slurmd.service\n",
        "0::/system.slice/slurmstepd.scope/job_4711/step_batch/user/task_0\n",
        "0::/system.slice/slurmd.service/job_4711/step_0/user/job_9/step_1"})
    CHECK(parse_cgroups(text) == CgroupOwner{"4711", ""});
  for (const std::string& text :
       {"0::/kubepods/burstable/pod" + uid + "/abc\n", "0::/../../pod" + uid + "/abc",
        "0::/kubepods.slice/kubepods-burstable.slice/kubepods-burstable-pod" + in_slice +
            ".slice/crio-abc.scope",
        "5:memory:/system.slice/containerd.service/kubepods-pod" + in_slice + ".slice:cri-containerd:abc"})
    CHECK(parse_cgroups(text) == CgroupOwner{"", uid});
  for (const char* text :
       {"", "0::/user.slice/job_7/other", "0::/job_x/step_0", "0::/machine.slice/libpod-abc.scope",
        "0::/slurmstepd.scope/s8FEA0123456789/step_0"})
    CHECK(parse_cgroups(text) == CgroupOwner{});
}

TEST_CASE("without a number in the path, the outermost step daemon names the job", "[sources]") {
  const TempDir folder;
  const auto add = [&](int process, int parent, const std::string& command) {
    const std::string path = folder / std::to_string(process);
    REQUIRE(write_file(path + "/cgroup",
                       "0::/system.slice/slurmstepd.scope/s8FEA0123456789/step_0/user/task_0\n"));
    REQUIRE(write_file(path + "/stat",
                       std::to_string(process) + " (a) S 9) S " + std::to_string(parent) + " 1 1\n"));
    REQUIRE(write_file(path + "/cmdline", command));
  };
  add(10, 1, "slurmstepd-wlm: [4711.0]");
  add(11, 10, "slurmstepd: [1.0]");
  add(12, 11, "rping");
  CHECK(owner_of(12, {folder / "."}).value_or({}) == Workload{"4711"});
  CHECK_FALSE(owner_of(10, {folder / "."}).value_or(Workload{}));
}

TEST_CASE("a job begins with its first port, and ends with its last", "[model]") {
  WorkloadLog log;
  const NamedUnit first{{{"a"}}, "mlx5_0"};
  const NamedUnit second{{{"b"}}, "mlx5_1"};
  const PortUses job{{PortNumber{1}, {"4711"}}};
  CHECK(log.take(first, job, story_start).at(0).message == "job 4711 began to use RDMA, on mlx5_0/1");
  CHECK(log.take(second, job, story_start + 2s).empty());
  CHECK(log.take(first, {}, story_start + 1min).empty());
  CHECK(log.take(second, {}, story_start + 62s).at(0).message == "job 4711 stopped using RDMA, after 1m");
  CHECK(log.on(first.unit, story_start.wall + 30s, story_start.wall + 1h).size() == 1);
  CHECK(log.on(first.unit, story_start.wall + 61s, story_start.wall + 1h).empty());
}

}  // namespace rdmawatch::test
