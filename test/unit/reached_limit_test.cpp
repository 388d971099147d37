#include "starter/reached_limit.hpp"

#include "support/catch.hpp"

namespace reserve {
namespace {

struct LimitedJob {
    Limits limits{.qos = {{"normal", {}}, {"small", {}}},
                  .associations = {{"lab", "bob"}, {"lab", "", "", "vision"}, {"vision"}}};
    Job job{.uid = 7,
            .account = "lab",
            .qos = {"normal"},
            .needs = {.partitions = {"gpu"}, .gpus_per_node = {{"a100", 2}}, .nodes = 2, .cpus = 8},
            .least_time = 3600};

    std::string owner() const {
        const auto reached = starter::reached_limit(
            job, "bob", limits, {{.name = "gpu", .qos = "Small"}, {.name = "cpu"}});
        return reached ? reached->owner : "none";
    }
};

}  // namespace

TEST_CASE_METHOD(LimitedJob,
                 "a limit is reached if what is used and what the job needs exceed it") {
    auto enough = GENERATE(Limit{"GrpJobs", "", 3, {{"", 2}}},
                           Limit{"MaxJobsPerUser", "", 2, {{"7", 1}, {"8", 9}}},
                           Limit{"MaxTRESPerAccount", "cpu", 10, {{"lab", 2}, {"other", 9}}},
                           Limit{"MaxTRESPerUser", "gres/gpu", 5, {{"7", 1}}},
                           Limit{"MaxTRESPerJob", "gres/gpu:a100", 4},
                           Limit{"GrpTRES", "node", 2, {{"", 2}}}, Limit{"MaxWall", "", 60});
    limits.qos["normal"].limits = {enough, {"GrpTRES", "gres/gpu:h100", 0}, {"GrpWall", "", 0}};
    CHECK(owner() == "none");
    --limits.qos["normal"].limits[0].value;
    CHECK(owner() == "QOS normal");
}

TEST_CASE_METHOD(LimitedJob, "only the limit that prevails can be reached") {
    limits.associations[1].limits = {{"MaxJobs", "", 0}};
    CHECK(owner() == "none");
    limits.associations[2].limits = {{"GrpTRES", "cpu", 4}};
    CHECK(owner() == "account vision");
    limits.qos["normal"].limits = {{"GrpTRES", "cpu", 8}};
    CHECK(owner() == "none");
    limits.associations[0].limits = {{"MaxJobs", "", 0}};
    CHECK(owner() == "account lab");
    limits.qos["small"].limits = {{"MaxJobsPerUser", "", 1}};
    CHECK(owner() == "none");
    limits.qos["small"].limits.push_back({"GrpTRES", "cpu", 4});
    CHECK(owner() == "QOS small of partition gpu");
    limits.qos["normal"].overrides_partition = true;
    CHECK(owner() == "none");
}

TEST_CASE_METHOD(LimitedJob,
                 "a job that has another partition or QOS to take has reached no limit") {
    limits.qos["small"].limits = {{"GrpJobs", "", 0}};
    REQUIRE(owner() != "none");
    SECTION("a partition") {
        job.needs.partitions = {"cpu", "gpu"};
    }
    SECTION("a QOS") {
        limits.qos["high"] = {{{"GrpJobs", "", 1}}, true};
        job.qos = {"high", "normal"};
    }
    CHECK(owner() == "none");
}

}  // namespace reserve
