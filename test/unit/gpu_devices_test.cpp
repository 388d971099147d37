#include "gpu/devices.hpp"

#include "gpu/arguments.hpp"
#include "gpu/locality.hpp"
#include "support/catch.hpp"

using namespace reserve;

TEST_CASE("device paths expand in the order written") {
    CHECK(gpu::expand_device_paths("/dev/nvidia[2-3,0],/dev/nvidia7") ==
          Names{"/dev/nvidia2", "/dev/nvidia3", "/dev/nvidia0", "/dev/nvidia7"});
    CHECK(
        gpu::expand_device_paths("/dev/card[0-1]/unit[08-09],") ==
        Names{"/dev/card0/unit08", "/dev/card0/unit09", "/dev/card1/unit08", "/dev/card1/unit09"});
}

TEST_CASE("a bad list of device paths is refused with its cause") {
    CHECK_THROWS_WITH(gpu::expand_device_paths(""), mentions("it is empty"));
    CHECK_THROWS_WITH(gpu::expand_device_paths("nvidia0"), mentions("must start with /"));
    CHECK_THROWS_WITH(gpu::expand_device_paths("/dev/nvidia[0-3"), mentions("a [ has no ]"));
    CHECK_THROWS_WITH(gpu::expand_device_paths("/dev/nvidia[3-0]"), mentions("rising ranges"));
    CHECK_THROWS_WITH(gpu::expand_device_paths("/dev/a[0-999]b[0-999]"), mentions("over 4096"));
}

TEST_CASE("files are matched to GPUs by device number, not by their order") {
    const std::vector<gpu::DeviceFile> files{{"/dev/nvidia0", 100}, {"/dev/nvidia1", 101}};
    CHECK(gpu::match_gpu_files({{0, 101, 1}, {1, 100, 0}}, files) ==
          gpu::GpuFiles{{"/dev/nvidia1"}, {"/dev/nvidia0"}});
    CHECK_THROWS_WITH(gpu::match_gpu_files({{0, 100, 0}, {1, 102, 2}}, files),
                      mentions("no device file for GPU 1"));
}

TEST_CASE("files of one device are told apart by the numbers in their names") {
    CHECK(gpu::match_gpu_files({{0, 5, 1}, {1, 5, 0}}, {{"/dev/fake0", 5}, {"/dev/fake1", 5}}) ==
          gpu::GpuFiles{{"/dev/fake1"}, {"/dev/fake0"}});
}

TEST_CASE("a card does not lead to another job's MIG instance while this job has one on it") {
    const gpu::GpuFiles files{{"card0", "cap0"}, {"card0", "cap1"}, {"card1", "cap2"}};
    CHECK(gpu::files_leading_to(0, files, {0}) == Names{"card0", "cap0"});
    CHECK(gpu::files_leading_to(1, files, {0}) == Names{"cap1"});
    CHECK(gpu::files_leading_to(2, files, {0}) == Names{"card1", "cap2"});
}

TEST_CASE("the plugin warns unless told to enforce, in any letter case") {
    CHECK_FALSE(gpu::parse_gpu_arguments({}).enforce);
    CHECK_FALSE(gpu::parse_gpu_arguments({"mode=enforce", "mode=warn"}).enforce);
    const auto parsed = gpu::parse_gpu_arguments({"Mode=Enforce", "devices=/dev/nvidia[1,0]"});
    CHECK(parsed.enforce);
    CHECK(parsed.devices == Names{"/dev/nvidia1", "/dev/nvidia0"});
    CHECK(parsed.mistakes.empty());
}

TEST_CASE("a mistyped plugin argument is named and ignored") {
    const std::vector<Names> cases{{"mode=enfroce", "Did you mean enforce?"},
                                   {"mode", "the mode is warn or enforce"},
                                   {"mdoe=warn", "the arguments are mode= and devices="},
                                   {"", "the arguments are mode= and devices="},
                                   {"devices=", "it is empty"},
                                   {"devices=/dev/a,/dev/a", "a file is repeated"}};
    for (const auto& row : cases) {
        const auto parsed = gpu::parse_gpu_arguments({"mode=enforce", "devices=/dev/b", row[0]});
        CHECK(parsed.enforce);
        CHECK(parsed.devices == Names{"/dev/b"});
        REQUIRE(parsed.mistakes.size() == 1);
        CHECK_THAT(parsed.mistakes[0], mentions(quote(row[0])) && mentions(row[1]));
    }
}

TEST_CASE("CPUs are far only when none is on the NUMA node of any of the task's GPUs") {
    const gpu::GpuPlace first{0, "0-15,32-47"}, second{1, "16-31,48-63"};
    CHECK(gpu::far_from_gpus("16-31", {first}));
    CHECK(gpu::far_from_gpus("15,47", {second}));
    CHECK_FALSE(gpu::far_from_gpus("16-32", {first}));
    CHECK_FALSE(gpu::far_from_gpus("16", {first, second}));
}

TEST_CASE("CPUs are not far when a place is unknown") {
    CHECK_FALSE(gpu::far_from_gpus("16", {}));
    CHECK_FALSE(gpu::far_from_gpus("16", {{0, "0-15"}, {-1, "0-15"}}));
    CHECK_FALSE(gpu::far_from_gpus("16", {{0, ""}}));
    CHECK_FALSE(gpu::far_from_gpus("16", {{0, "0-x"}}));
    CHECK_FALSE(gpu::far_from_gpus("", {{0, "0-15"}}));
}
