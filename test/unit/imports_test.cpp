#include "ops/import/imports.hpp"

#include "condo_support.hpp"
#include "config/association_dump.hpp"
#include "ops/import/conf_partitions.hpp"
#include "support/scratch.hpp"

using namespace condo;

namespace {

std::vector<Partition> partitions_from(const std::string& text) {
    return partitions_in(SlurmConf(parse_conf_lines(text, "s.conf")));
}

std::vector<Partition> partitions_of_file(const std::string& path) {
    return partitions_in(SlurmConf(read_conf_file(path).value_or(std::vector<ConfLine>{})));
}

Import imported_partitions(const std::string& text, const Names& skipped = {}) {
    return import_partitions({partitions_from(text)}, {}, {skipped});
}

Import imported_with_dump(const std::vector<Partition>& partitions, const Policy& policy = {}) {
    const Associations dump = read_association_dump(FIXTURES "/condo/coldfront.cfg", "lab");
    return import_partitions({partitions, dump, true, submitters_in(dump, policy)}, policy, {});
}

}  // namespace

TEST_CASE("ColdFront's accounts become teams named after their partitions") {
    const Import import = imported_with_dump(partitions_of_file(FIXTURES "/condo/slurm.conf"));
    CHECK(import.manifest.source == "coldfront");
    REQUIRE(import.warnings.size() == 1);
    CHECK_THAT(import.warnings.front(), mentions("scavenge: {partitions: [scavenger]}"));
    CHECK(entries_of(import.manifest) ==
          Names{"{name: basalt, accounts: [geo], overflow: true}",
                "{name: beta, accounts: [geo, optics], overflow: true}",
                R"({team: basalt, nodes: "gpu[1-3]"})",
                R"({team: beta, nodes: "cpn-p25-[04-19],cpn-p27-11-01"})"});
}

TEST_CASE("a QOS that no partition allows is noted") {
    const Import import = imported_with_dump(partitions_from("PartitionName=p AllowQOS=beta"));
    CHECK(import.manifest.comments ==
          Names{"no partition's AllowQOS names QOS basalt, so that gives no nodes"});
}

TEST_CASE("restricted partitions become teams, and open ones do not") {
    const Import import =
        import_partitions({partitions_of_file(FIXTURES "/condo/slurm.conf")}, {}, {});
    CHECK(entries_of(import.manifest) ==
          Names{"{name: basalt, overflow: true}", "{name: beta, overflow: true}",
                "{name: talk, groups: [speech], overflow: true}",
                R"({team: basalt, nodes: "gpu[1-3]"})",
                R"({team: beta, nodes: "cpn-p25-[04-19],cpn-p27-11-01"})",
                R"({team: talk, nodes: "gpu4"})"});
    CHECK_THAT(join(import.warnings), mentions("no account is known to have QOS beta"));
}

TEST_CASE("a partition reads the same however a site writes it") {
    const std::string text = GENERATE(
        "PartitionName=p Nodes=n[1,3] AllowAccounts=geo",
        "\xef\xbb\xbfPARTITIONNAME=p\tnodes=\"n1, n3\"\t\\\r\n allowaccounts=\"GEO,root\" # x\r\n",
        "PartitionName=DEFAULT AllowAccounts=geo\nPartitionName=default Nodes=n[1,3]\n"
        "PartitionName=p\nPartitionName=open Nodes=n[1-3] AllowAccounts=all\n",
        "Include more.conf\n", "NodeName=n[1,3]\nPartitionName=p Nodes=all AllowAccounts=geo\n",
        "PartitionName=p Nodes=set1,n3 AllowAccounts=geo\nNodeSet=set1 Nodes=n1\n",
        "NodeName=n[1,3] Features=a,b\nNodeName=n2\nPartitionName=p Nodes=feature{b} "
        "AllowAccounts=geo\n");
    const Scratch scratch;
    scratch.write("more.conf", "PartitionName=p Nodes=n1,n3 AllowAccounts=geo\n");
    const auto partitions = partitions_of_file(scratch.write("slurm.conf", text));
    CHECK(entries_of(import_partitions({partitions}, {}, {}).manifest) ==
          Names{"{name: p, accounts: [geo], overflow: true}", R"({team: p, nodes: "n[1,3]"})"});
}

TEST_CASE("a bad partition is refused with its line") {
    const auto [text, message] = GENERATE(table<std::string, std::string>({
        {"\nPartitionName=p Nodes=n[1-", "s.conf:2: bad host list"},
        {"PartitionName=p\nPartitionName=p", "s.conf:2: partition \"p\" is defined twice"},
        {"PartitionName=p Nodes=ALL", "s.conf:1: the nodes depend on NodeName lines"},
        {"PartitionName=p Nodes=" + join(Names(21, "n[1-200000]")), "name over 4000000 nodes"},
    }));
    CHECK_THROWS_WITH(partitions_from(text), mentions(message));
}

TEST_CASE("nodes with two owners are reported and given to neither") {
    const std::string text =
        "PartitionName=a Nodes=n[1-3] AllowAccounts=x\n"
        "PartitionName=b Nodes=n[3-4] AllowGroups=y\n";
    const Import import = imported_partitions(text);
    CHECK_THAT(join(import.warnings), mentions("partitions a and b overlap on n3"));
    CHECK(import.manifest.contested.str() == "n3");
    CHECK(contains(entries_of(import.manifest), R"({team: a, nodes: "n[1-2]"})"));
    CHECK(contains(entries_of(import.manifest), R"({team: b, nodes: "n4"})"));
    CHECK(entries_of(imported_partitions(text, {"b"}).manifest).back() ==
          R"({team: a, nodes: "n[1-3]"})");
    CHECK_THROWS_WITH(imported_partitions(text, {"c"}), mentions("no partition \"c\""));
}

TEST_CASE("one owner's two partitions do not contest a node") {
    const Import import = imported_partitions(
        "PartitionName=a-debug Nodes=n1 AllowAccounts=x\n"
        "PartitionName=big Nodes=n[1-3] AllowAccounts=X\n");
    CHECK(import.warnings.empty());
    CHECK(entries_of(import.manifest).size() == 2);
    CHECK(entries_of(import.manifest).back() == R"({team: big, nodes: "n[1-3]"})");
}

TEST_CASE("a partition's name is made fit for a team") {
    const Names entries = entries_of(imported_partitions("PartitionName=A+b AllowGroups=x\n"
                                                         "PartitionName=a_b AllowGroups=y\n")
                                         .manifest);
    CHECK(entries == Names{"{name: A_b, groups: [x], overflow: true}",
                           "{name: a_b-2, groups: [\"y\"], overflow: true}"});
}

TEST_CASE("scavenging and always-shared nodes are not ownership") {
    const auto partitions = partitions_from(
        "PartitionName=beta Nodes=n[1-2] AllowQOS=beta,scavenger AllowAccounts=optics-students\n"
        "PartitionName=low Nodes=n[1-9] AllowQOS=scavenger\n"
        "PartitionName=spare Nodes=n[1-9] AllowQOS=basalt\n");
    const Policy policy{.always_shared = NodeSet::parse("n2"),
                        .scavenge = {{"spare"}, {"scavenger"}}};
    CHECK(entries_of(imported_with_dump(partitions, policy).manifest) ==
          Names{"{name: beta, accounts: [optics-students], overflow: true}",
                R"({team: beta, nodes: "n1"})"});
    CHECK_THAT(join(imported_with_dump(partitions).manifest.comments),
               mentions("allows QOS scavenger, which everyone has"));
}

TEST_CASE("native reservations become teams, unless they are not someone's nodes") {
    const NodeSet one = NodeSet::parse("n1"), two = NodeSet::parse("n2");
    const Window soon{today + 3600, today + 7200};
    const Import import = import_reservations({{"now", one, {today - 60, today + 3600}, {"Geo"}},
                                               {"next", one, soon, {}, {}, {"bob", "alice"}},
                                               {"work", one, soon, {}, {}, {"bob"}, {"MAINT"}},
                                               {"class", two, soon, {"geo"}, {}, {}, {"WEEKLY"}},
                                               {"cores", two, soon, {"geo"}, {}, {}, {}, false},
                                               {"others", two, soon, {"-geo"}},
                                               {"admin", two, soon, {}, {}, {"root"}},
                                               {"licence", {}, soon, {"geo"}},
                                               {"past", two, {0, today}, {"geo"}}},
                                              {}, {}, today);
    const std::string next = R"({team: next, nodes: "n1", start: "2027-01-15T09:00:00Z", )"
                             R"(end: "2027-01-15T10:00:00Z", lend: false})";
    CHECK(entries_of(import.manifest) ==
          Names{"{name: next, users: [alice, bob], overflow: true}",
                "{name: now, accounts: [geo], overflow: true}", next,
                R"({team: now, nodes: "n1", end: "2027-01-15T09:00:00Z", lend: false})"});
    CHECK_THAT(join(import.manifest.comments), mentions("work is left out: it is for maintenance"));
    CHECK(import.warnings.empty());
}
