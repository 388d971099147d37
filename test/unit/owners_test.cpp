// Which partitions an import takes for owners, in the shapes that real sites have.
#include <fmt/format.h>

#include "condo_support.hpp"
#include "config/association_dump.hpp"
#include "imports/conf_partitions.hpp"
#include "imports/imports.hpp"

using namespace condo;

namespace {

/// Each line is a partition's, without "PartitionName=". The nodes are n[1-20].
std::vector<Partition> partitions_of_lines(const Names& lines) {
    return imports::partitions_in(config::SlurmConf(config::parse_conf_lines(
        "NodeName=n[1-20]\nPartitionName=" + join(lines, "\nPartitionName="), "s.conf")));
}

imports::Import import_of(const Names& lines, const imports::ImportChoices& choices = {},
                          const Policy& policy = {}) {
    return imports::import_partitions({partitions_of_lines(lines)}, policy, choices);
}

imports::Import import_with(const Names& lines, const std::string& dump,
                            const imports::ImportChoices& choices = {}) {
    const auto all =
        config::parse_association_dump("Cluster - lab\n" + dump, "dump", "").associations;
    return imports::import_partitions(
        {partitions_of_lines(lines), all, false, access::submitters_in(all, {})}, {}, choices);
}

/// "a n[1-2]; b n3"
std::string owners_in(const imports::Import& import) {
    Names owners;
    for (const auto& each : import.manifest.reservations.value())
        owners.push_back(each.team + " " + each.nodes.str());
    return join(owners, "; ");
}

const std::string lab_a = "a Nodes=n[1-2] AllowGroups=a", lab_b = "b Nodes=n[3-4] AllowGroups=b";

}  // namespace

TEST_CASE("a partition that lies over others owns nothing, and hides no owner") {
    const Names others = GENERATE(
        Names{"x Nodes=ALL AllowGroups=x"},
        Names{"main Nodes=n[5-18] Default=YES", "x Nodes=n[1-18] AllowAccounts=x"},
        Names{"main Nodes=n[5-18]", "x Nodes=n[5-18] AllowQOS=x PriorityTier=9"},
        Names{"main Nodes=n[1-18]", "x Nodes=n[2-18] AllowGroups=x"},
        Names{"x Nodes=n[1-4] AllowGroups=a,b", "main Nodes=n20"},
        Names{"x Nodes=n[2-3] AllowGroups=x", "main Nodes=n20"},
        Names{"x Nodes=ALL AllowGroups=x", "y Nodes=ALL AllowGroups=y"},
        Names{"main Nodes=ALL", "gpu-priority Nodes=n[5-8] AllowGroups=x"},
        Names{"maintenance-rack1 Nodes=n[1-2] AllowGroups=x"},
        Names{"a-guest Nodes=n[1-2] AllowAccounts=guests"}, Names{"a-dev Nodes=n1 AllowGroups=a"},
        Names{"a2 Nodes=n[1-2] AllowGroups=a"}, Names{"x Nodes=n[1,9] AllowGroups=x RootOnly=YES"},
        Names{"x Nodes=n[1,9] AllowAccounts=root", "y Nodes=n10 AllowGroups=root"});
    CAPTURE(others);
    const imports::Import import = import_of(followed_by({lab_a, lab_b}, others));
    CHECK(owners_in(import) == "a n[1-2]; b n[3-4]");
    CHECK(import.manifest.teams.value().size() == 2);
    CHECK(import.manifest.contested.empty());
    CHECK_THAT(join(import.manifest.comments), mentions("owns nothing: it "));
}

TEST_CASE("an owner stays one under open partitions") {
    const Names others = GENERATE(
        Names{"main Nodes=ALL Default=YES"}, Names{"cpu Nodes=n[1,5-9]", "gpu Nodes=n[2,10-20]"},
        Names{"debug Nodes=ALL PriorityTier=9"}, Names{"a-preempt Nodes=n[1-2]", "main Nodes=n9"},
        Names{"low Nodes=n[1-2] PriorityTier=0 PreemptMode=CANCEL", "main Nodes=n9"},
        Names{"debug Nodes=n1", "main Nodes=n9"});
    CAPTURE(others);
    CHECK(owners_in(import_of(followed_by(others, {lab_a}))) == "a n[1-2]");
    CHECK(owners_in(import_of(followed_by(
              others, {"smith-priority Nodes=n[1-2] AllowGroups=s"}))) == "smith-priority n[1-2]");
}

TEST_CASE("whoever may use the default partition is everyone, and operators stay in each team") {
    const imports::Import import = import_of(
        {"spare Nodes=ALL AllowGroups=ops,users Default=YES Priority=1 PreemptMode=requeue",
         "DEFAULT Priority=10", "general Nodes=n[10-20] AllowGroups=users,ops",
         "x Nodes=n[1-18] AllowGroups=ops", "a Nodes=n1 AllowGroups=ops,a",
         "b Nodes=n2 AllowGroups=ops,b", "c Nodes=n3 AllowGroups=ops,c"},
        {}, {.exempt = {.partitions = {"old"}}});
    CHECK(owners_in(import) == "a n1; b n2; c n3");
    CHECK(entries_of(import.manifest).front() == "{name: a, groups: [a, ops], overflow: true}");
    CHECK_THAT(join(import.manifest.comments), mentions("group ops may use every owner's"));
    REQUIRE(import.warnings.size() == 2);
    CHECK_THAT(import.warnings[0], mentions("scavenge: {partitions: [spare]}"));
    CHECK_THAT(import.warnings[1], mentions("exempt: {partitions: [old, x]}"));
}

TEST_CASE("what is exempt, to scavenge or skipped owns nothing, and gets no advice") {
    const Names lines{lab_a, "x Nodes=n[2-9] AllowGroups=x", "main Nodes=n20"};
    for (const imports::Import& import :
         {import_of(lines, {}, {.exempt = {.partitions = {"x"}}}),
          import_of(lines, {}, {.scavenge = {{"x"}}}), import_of(lines, {{"x"}})}) {
        CHECK(owners_in(import) == "a n[1-2]");
        CHECK(import.warnings.empty());
    }
}

TEST_CASE("a true ambiguity is one question, and each of its options settles it") {
    const Names lines{"a Nodes=n[1-3] AllowGroups=a", "b Nodes=n[3-5] AllowGroups=b",
                      "c Nodes=n[5-7] AllowGroups=c"};
    CHECK(import_of(lines).warnings ==
          Names{"partitions a, b, c overlap on n[3,5], which is left out. Whose is it? Settle it "
                "with --owner and some of their names"});
    CHECK(owners_in(import_of(lines)) == "a n[1-2]; b n4; c n[6-7]");
    CHECK(owners_in(import_of(lines, {.owners = {"b"}})) == "a n[1-2]; b n[3-5]; c n[6-7]");
    CHECK(owners_in(import_of(lines, {.owners = {"a", "c"}})) == "a n[1-3]; b n4; c n[5-7]");
    CHECK_THAT(join(import_of(lines, {.owners = {"a", "b"}}).warnings),
               mentions("--owner a or --owner b"));
    CHECK_THROWS_WITH(import_of(lines, {{"a"}, {"a"}}), mentions("both --owner and --skip"));

    const Names low{"main Nodes=ALL Default=YES PriorityTier=5", lab_a};
    CHECK_THAT(import_of(low).warnings.front(), mentions("with --owner a or --skip a"));
    CHECK(owners_in(import_of(low)).empty());
    CHECK(owners_in(import_of(low, {.owners = {"a"}})) == "a n[1-2]");
    const imports::Import plain =
        import_of({"standard Nodes=n1 AllowQOS=short", "smith Nodes=n2 AllowQOS=s"});
    CHECK(owners_in(plain) == "smith n2");
    CHECK_THAT(plain.warnings.front(), mentions("with --owner standard or --skip standard"));
    CHECK_THROWS_WITH(import_of(low, {.owners = {"main"}}), mentions("it is open to all"));
}

TEST_CASE("a QOS or an account that nearly everyone has shows no owner") {
    std::string dump =
        "Account - all\nAccount - suspended:QOS=none\nParent - suspended\nUser - s\n";
    for (const char name : std::string("abcdefghi")) {
        dump += fmt::format(
            "Parent - root\nAccount - {0}:QOS=general{1}\nParent - {0}\nUser - {0}\n"
            "Parent - all\nUser - {0}\n",
            name, name == 'a' ? ",eyes" : "");
    }
    const imports::Import import =
        import_with({"p Nodes=n[1-9] AllowQOS=general", "q Nodes=n[10-20] AllowAccounts=all",
                     "a Nodes=n[1-2] AllowQOS=eyes"},
                    dump);
    CHECK(entries_of(import.manifest) ==
          Names{"{name: a, accounts: [a], overflow: true}", R"({team: a, nodes: "n[1-2]"})"});
}

TEST_CASE("a default partition that keeps most users out is an owner's") {
    CHECK(owners_in(import_with({"a Nodes=n1 AllowAccounts=a Default=YES", "main Nodes=n2"},
                                "Account - a\nAccount - b\nAccount - c\n")) == "a n1");
}

TEST_CASE("partition associations show owners where no list does") {
    const Names lines{"shared Nodes=n[1-9] Default=YES", "a Nodes=n[1-2]", "b Nodes=n[10-11]"};
    const std::string accounts = "Account - a\nAccount - b\n";
    const imports::Import strict =
        import_with(lines, accounts +
                               "Parent - a\nUser - ann:Partition=a\nUser - ann:Partition=shared\n"
                               "Parent - b\nUser - bob:Partition=b\nUser - ben:Partition=shared\n");
    CHECK(entries_of(strict.manifest) == Names{"{name: a, accounts: [a], overflow: true}",
                                               "{name: b, users: [bob], overflow: true}",
                                               R"({team: a, nodes: "n[1-2]"})",
                                               R"({team: b, nodes: "n[10-11]"})"});

    // An association with no partition is good for all, and nothing else leads to b's nodes.
    const std::string loose = accounts +
                              "Parent - a\nUser - ann:Partition=a\nUser - ann\n"
                              "Parent - b\nUser - bob:Partition=b\nUser - bob\n";
    CHECK(owners_in(import_with(lines, loose)) == "a n[1-2]");
    CHECK_THAT(join(import_with(lines, loose).warnings),
               mentions("does partition b own n[10-11]?"));
    CHECK(owners_in(import_with(lines, loose, {.owners = {"b"}})) == "a n[1-2]; b n[10-11]");

    CHECK(owners_in(import_with(lines, accounts + "Parent - a\nUser - ann:Partition=a\n")) ==
          "a n[1-2]");
    CHECK(import_with(lines, accounts).warnings ==
          Names{"no owner was found: everyone may use partitions shared, a, b, and no partition "
                "association shows an owner"});
}

TEST_CASE("a file of partitions alone takes its nodes from the cluster, if it is that cluster's") {
    const config::SlurmConf whole(config::parse_conf_lines("NodeSet=first Nodes=n1", "slurm.conf"));
    const imports::KnownNodes known{
        NodeSet::parse("n[1-3]"), {{"n3", {.features = {"big"}}}}, &whole};
    const auto nodes_of = [&](const std::string& text) {
        return imports::partitions_in(config::SlurmConf(config::parse_conf_lines(text, "p.conf")),
                                      known)
            .at(0)
            .nodes.str();
    };
    CHECK(nodes_of("PartitionName=p Nodes=ALL") == "n[1-3]");
    CHECK(nodes_of("PartitionName=p Nodes=first,feature{big}") == "n[1,3]");
    CHECK_THROWS_WITH(nodes_of("PartitionName=p Nodes=ALL\nPartitionName=q Nodes=far1"),
                      mentions("depend on NodeName lines"));
}

TEST_CASE("apply names every member that does not exist") {
    State state;
    CHECK_THROWS_WITH(
        apply_text(state,
                   "teams:\n- {name: a, accounts: [geo, old]}\n- {name: b, groups: [gone]}\n"),
        R"(m.yaml:2: unknown name "old"; m.yaml:3: unknown name "gone")");
}

TEST_CASE("a partition for a kind of work is asked about, and its holder keeps the nodes") {
    const std::string line = GENERATE(
        "debug Nodes=n[5-6] MaxTime=60 AllowQOS=debug", "gpu-dev2 Nodes=n[5-6] AllowGroups=x",
        "interactive Nodes=n[5-6] AllowAccounts=x", "bigmem Nodes=n[5-6] AllowGroups=x",
        "a100_long Nodes=n[5-6] AllowGroups=x", "staff Nodes=n[5-6] AllowGroups=x",
        "preempt Nodes=n[5-6] AllowQOS=p", "x Nodes=n[5-6] AllowQOS=debug,short",
        "x Nodes=n[5-6] AllowGroups=x MaxTime=4:00:00");
    const std::string name = split(line, " ").front();
    const Names lines{lab_a, "main Nodes=n[7-20] Default=YES", line};
    CAPTURE(line);
    const imports::Import import = import_of(lines);
    CHECK(owners_in(import) == "a n[1-2]");
    CHECK(import.manifest.contested.str() == "n[5-6]");
    CHECK_THAT(join(import.warnings), mentions("does partition " + name + " own n[5-6]?"));
    CHECK(import_of(lines, {{name}}).warnings.empty());
    const std::string both = "a n[1-2]; " + name + " n[5-6]";
    CHECK(owners_in(import_of(lines, {.owners = {name}})) == both);
    CHECK(owners_in(imports::import_partitions(
              {.partitions = partitions_of_lines(lines), .imported_teams = {name}}, {}, {})) ==
          both);
}

TEST_CASE("an owner's name is enough, and so is a time limit that all have") {
    CHECK(owners_in(import_of({"main Nodes=n9", "smith-gpu Nodes=n1 AllowQOS=smith,long"})) ==
          "smith-gpu n1");
    CHECK(owners_in(import_of({"DEFAULT MaxTime=60", "main Nodes=n9", lab_a})) == "a n[1-2]");
}
