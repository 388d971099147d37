#include "check/check.hpp"
#include "simulation/world.hpp"
#include "steering/admission.hpp"
#include "unit/rules_support.hpp"

namespace deciding {
namespace {

const Layout::NodesByName four_partitions{{"cpu", nodes("cpu[1-2]")},
                                          {"gpu", nodes("gpu[1-4]")},
                                          {"debug", nodes("cpu1,gpu4")},
                                          {"main", nodes("cpu[1-2],gpu[1-4]")}};

Snapshot with_open_partitions(const std::string& more = "") {
    return {config::parse_policy("overflow_partitions: [cpu, debug]\n" + more, "reserve.yaml"),
            two_teams(), nodes("cpu[1-2],gpu[1-4]"), false, four_partitions};
}

Request in_partitions(std::string_view partitions, const std::string& group = "vision") {
    Request request = member_of({group});
    request.partitions = split(partitions);
    return request;
}

}  // namespace

TEST_CASE("a team gets no unreserved node that Slurm could give it through an unlisted partition") {
    const auto [partitions, expected] = GENERATE(table<std::string, std::string>({
        {"cpu", "cpu[1-2],gpu[1-2,4]"},
        {"cpu,debug", "cpu[1-2],gpu[1-2,4]"},
        {"gpu", "gpu[1-2]"},
        {"", "gpu[1-2]"},
        {"debug,gpu", "cpu[1-2],gpu[1-2]"},
        {"cpu,main", "gpu[1-2]"},
        {"cpu,unheard-of", "gpu[1-2]"},
    }));
    CAPTURE(partitions);
    CHECK(allowed(with_open_partitions(), in_partitions(partitions)) == expected);
}

TEST_CASE("overflow_partitions is overflow for teams, and changes nothing for others") {
    CHECK(steering::overflows(decide(with_open_partitions(), in_partitions("cpu"), noon).grant));
    CHECK(allowed(with_open_partitions(), in_partitions("cpu,gpu", "guests")) == "cpu[1-2],gpu4");
    CHECK(allowed(with_open_partitions("default_policy: deny"), in_partitions("cpu", "guests")) ==
          "rejected");
    CHECK(config::parse_policy("overflow_partitions:", "reserve.yaml") == Policy{});
}

TEST_CASE("a refusal names the partitions through which a team gets unreserved nodes") {
    const steering::Steering steering(with_open_partitions());
    for (const auto* partition : {"gpu", "cpu"}) {
        CHECK(admit(steering, {}, {.request = in_partitions(partition), .nodelist = "gpu3"}, noon)
                  .message ==
              "gpu3 is reserved for speech; team vision may use gpu[1-2], and unreserved nodes "
              "only through partition cpu or debug");
    }
}

TEST_CASE("an edit of the partition is steered so that half of it gains nothing") {
    const steering::Steering steering(with_open_partitions(GENERATE("", "steering: reservation")));
    const auto list_after = [&](const char* from, const char* to) {
        return steering::admit_edit(steering, {}, {in_partitions(from), in_partitions(to)}, noon)
            .list;
    };
    CHECK(list_after("gpu", "cpu") == ",,gpu[3-4]");
    CHECK(list_after("main", "cpu") == ",,cpu[1-2],gpu[3-4]");
    CHECK(list_after("cpu", "gpu") == ",,cpu[1-2],gpu[3-4]");
}

TEST_CASE("check reports an overflow partition that does not exist") {
    sim::World world;
    check::Findings findings;
    world.run([&](Site& real) {
        Site site(real.ask(), real.cache(), {.overflow_partitions = {"half", "mian"}},
                  real.slurm_conf_path());
        check::check_partitions(site, findings);
    });
    REQUIRE(findings.all.size() == 1);
    CHECK_THAT(findings.all[0].message, mentions("mian"));
    CHECK_THAT(findings.all[0].fix, mentions("Change it to main"));
}

}  // namespace deciding
