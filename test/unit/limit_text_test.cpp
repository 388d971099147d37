#include "why/waiting.hpp"

#include "support/catch.hpp"

namespace reserve {

namespace {

std::string limit_behind(const std::string& reason, const Limits& limits) {
    const Job job{
        .account = "lab", .qos = {"normal"}, .needs = {.partitions = {"gpu"}}, .reason = reason};
    return why::explain_limit(job, "bob", limits, {{.name = "gpu", .qos = "small"}})
        .value_or("none");
}

}  // namespace

TEST_CASE("a QOS limit is that of the QOS that prevails, for the resource that Slurm names") {
    Limits limits;
    limits.qos["normal"].limits = {{"MaxTRESPerUser", "cpu", 64},
                                   {"MaxTRESPerUser", "gres/gpu", 8},
                                   {"MaxWall", "", 90},
                                   {"GrpTRESRunMins", "mem", 5}};
    limits.qos["small"].limits = {{"MaxTRESPerUser", "gres/gpu", 2}};
    CHECK(limit_behind("QOSMaxGRESPerUser", limits) ==
          "It waits for a limit: QOS small of partition gpu allows 2 GPUs at once for each user "
          "(MaxTRESPerUser).");
    CHECK_THAT(limit_behind("QOSMaxCpuPerUserLimit", limits),
               mentions("a limit: QOS normal allows 64 CPUs"));
    CHECK_THAT(limit_behind("QOSGrpMemoryRunMinutes", limits),
               mentions("allows 5 memory MB minutes"));
    CHECK(limit_behind("QOSMaxWallDurationPerJobLimit", limits) ==
          "As it is, it cannot start under a limit: QOS normal allows 90 minutes for one job "
          "(MaxWall).");
    limits.qos["normal"].overrides_partition = true;
    CHECK_THAT(limit_behind("QOSMaxGRESPerUser", limits),
               mentions("a limit: QOS normal allows 8 GPUs"));
}

TEST_CASE("an association's Grp limit may be an ancestor's, and its Max limit may not") {
    Limits limits{.associations = {{"lab", "bob", "", "", {{"MaxJobs", "", 3}}},
                                   {"lab", "", "", "vision", {{"MaxJobs", "", 1}}},
                                   {"vision", "", "", "", {{"GrpTRES", "gres/gpu:a100", 1}}}}};
    CHECK(limit_behind("AssocMaxJobsLimit", limits) ==
          "It waits for a limit: account lab allows bob 3 running jobs at once (MaxJobs).");
    CHECK(limit_behind("AssocGrpGRES", limits) ==
          "It waits for a limit: account vision allows 1 a100 GPU at once (GrpTRES).");
    limits.associations[0].limits.push_back({"GrpTRES", "gres/gpu", 4});
    CHECK_THAT(limit_behind("AssocGrpGRES", limits),
               mentions("one of these limits: account lab allows bob 4 GPUs"));
    limits.associations.resize(1);
    CHECK_THAT(limit_behind("AssocGrpGRES", limits), mentions("that Slurm does not show you"));
}

TEST_CASE("a limit that cannot be read has no value, and other reasons are no limits") {
    CHECK(limit_behind("AssocGrpCPUMinutesLimit", {}) ==
          "It waits for a limit of account lab or one above it, on CPU minutes in all "
          "(GrpTRESMins). Slurm does not show you its value.");
    for (const char* reason : {"MaxJobsPerAccount", "QOSMinCpuNotSatisfied", "AssocGrpMemLimit",
                               "MaxNodeRunMinsPerUser", "QOSGrpUnknown"})
        CHECK_THAT(limit_behind(reason, {}), mentions("a limit of"));
    for (const char* reason : {"", "None", "MaxMemPerLimit", "QOSNotAllowed", "PartitionTimeLimit"})
        CHECK(limit_behind(reason, {}) == "none");
}

}  // namespace reserve
