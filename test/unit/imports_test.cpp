#include "imports/imports.hpp"

#include "base/text_file.hpp"
#include "condo_support.hpp"
#include "config/association_dump.hpp"
#include "config/scontrol_output.hpp"
#include "imports/conf_partitions.hpp"
#include "imports/dump_losses.hpp"
#include "support/scratch.hpp"
#include "unit/zone_support.hpp"

using namespace condo;

namespace {

std::vector<Partition> partitions_from(const std::string& text) {
    return imports::partitions_in(config::SlurmConf(
        config::parse_conf_lines(config::scontrol_output_as_conf(text, "s.conf"), "s.conf")));
}

std::vector<Partition> partitions_of_file(const std::string& path) {
    return imports::partitions_in(
        config::SlurmConf(config::read_conf_file(path).value_or(std::vector<config::ConfLine>{})));
}

imports::Import imported_partitions(const std::string& text, const Names& skipped = {}) {
    return imports::import_partitions({partitions_from(text)}, {}, {skipped});
}

imports::Import imported_with_dump(const std::vector<Partition>& partitions,
                                   const Policy& policy = {}) {
    const Associations dump =
        config::read_association_dump(FIXTURES "/condo/coldfront.cfg", "lab").associations;
    return imports::import_partitions({partitions, dump, true, access::submitters_in(dump, policy)},
                                      policy, {});
}

}  // namespace

TEST_CASE("ColdFront's accounts become teams named after their partitions") {
    const imports::Import import =
        imported_with_dump(partitions_of_file(FIXTURES "/condo/slurm.conf"));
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
    const imports::Import import =
        imported_with_dump(partitions_from("PartitionName=p AllowQOS=beta"));
    CHECK(import.manifest.comments ==
          Names{"no partition's AllowQOS names QOS basalt, so that gives no nodes"});
}

TEST_CASE("restricted partitions become teams, and open ones do not") {
    const imports::Import import =
        imports::import_partitions({partitions_of_file(FIXTURES "/condo/slurm.conf")}, {}, {});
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
    CHECK(entries_of(imports::import_partitions({partitions}, {}, {}).manifest) ==
          Names{"{name: p, accounts: [geo], overflow: true}", R"({team: p, nodes: "n[1,3]"})"});
}

TEST_CASE("scontrol's partitions are read on one line or several, and never when cut short") {
    std::string text = read_text_input(FIXTURES "/condo/scontrol.txt", config::max_conf_bytes);
    const std::string between_lines = GENERATE("\n   ", " ", "\n", "\n\n\t");
    for (auto at = text.find("\n   "); at != std::string::npos; at = text.find("\n   ", at + 1))
        text.replace(at, 4, between_lines);
    const Names whole{"{name: lab, accounts: [geo, optics], overflow: true}",
                      R"({team: lab, nodes: "gpu[1-2,10]"})"};
    const auto given = [&](const std::string& some) {
        Names entries = entries_of(imported_partitions(some).manifest);
        std::erase_if(entries, [](auto& each) { return each.find("lab") == std::string::npos; });
        return entries;
    };
    CHECK(given(text) == whole);
    CHECK(given("$ scontrol -v show partition\nlast_update_time=2027-01-15T08:00:00, records=3\n" +
                text) == whole);
    const auto partitions = partitions_from(text);
    REQUIRE(partitions.size() == 3);
    CHECK(partitions[0].is_default);
    CHECK(partitions[0].deny_qos == Names{"beta"});
    CHECK(partitions[1].nodes.empty());
    CHECK(partitions[2].priority_tier == 10);

    for (std::size_t length = text.find("PartitionName=lab"); length < text.size(); ++length) {
        Names entries;
        if (kind_of_error([&] { entries = given(text.substr(0, length)); })) continue;
        if (entries.size() == 2) CHECK(entries == whole);
    }
}

TEST_CASE("a dump that is old, or may be cut off, takes out of a team only whom Slurm has lost") {
    const std::string accounts = "Cluster - lab\nAccount - guests\nAccount - vision:QOS+=q\n";
    const std::string users = "Parent - guests\nUser - dave\nParent - vision\nUser - alice\n";
    const auto dump_of = [](const std::string& text) {
        return config::parse_association_dump(text, "d.cfg", "");
    };
    const auto import_of = [](const Associations& all) {
        return imports::import_partitions({partitions_from("PartitionName=p Nodes=gpu1 AllowQOS=q\n"
                                                           "PartitionName=r Nodes=gpu2 AllowQOS=r"),
                                           all, true, access::submitters_in(all, {})},
                                          {}, {});
    };
    const std::string whole = accounts + "Account - geo:QOS+=q\n" + users +
                              "Account - optics:QOS+=r\nParent - optics\nParent - geo\n";
    const auto teams_after = [&](const std::string& text, const std::string& in_slurm) {
        State state =
            state_from(config::write_manifest(import_of(dump_of(whole).associations).manifest));
        const Associations live = dump_of(in_slurm).associations;
        imports::Import import = import_of(dump_of(text).associations);
        imports::undo_doubtful_losses(
            import, dump_of(text), state,
            [&] {
                return imports::SlurmsTeams{live, import_of(live).manifest.teams.value()};
            },
            today);
        apply_text(state, config::write_manifest(import.manifest), {.prune = true});
        Names teams;
        for (const auto& [name, team] : state.teams)
            teams.push_back(join(team.accounts) + " " + state.nodes_of(name, {}).str());
        return join(teams, "; ");
    };
    const std::string shorter = accounts + users, all = "geo,vision gpu1; optics gpu2";
    const std::string heading = "# ColdFront Allocation Slurm associations dump 2027-01-";
    CHECK(teams_after(shorter, whole) == all);
    CHECK(teams_after(shorter, shorter) == "vision gpu1");
    CHECK(teams_after(heading + "12\n" + shorter, shorter) == all);
    // slurm_dump lists root's accounts first, so only the sub-account can have been cut off.
    CHECK(teams_after(heading + "15\n" + shorter, whole) == "vision gpu1; optics gpu2");
}

TEST_CASE("a reservation that Slurm holds as unlimited is imported with no end") {
    const Time year = Time{365} * 24 * 3600;
    const auto end_for = [&](Time end) {
        return imports::import_reservations(
                   {{"r", NodeSet::parse("n1"), {today - 60, end}, {"geo"}}}, {}, {}, today)
            .manifest.reservations.value()
            .at(0)
            .window.end;
    };
    CHECK(end_for(today - 60 + year) == forever);
    CHECK(end_for(0xffff'ffff) == forever);
    CHECK(end_for(today + year) == today + year);
}

TEST_CASE("a bad partition is refused with its line") {
    const auto [text, message] = GENERATE(table<std::string, std::string>({
        {"\nPartitionName=p Nodes=n[1-", "s.conf:2: bad host list"},
        {"PartitionName=p\nPartitionName=p", "s.conf:2: partition \"p\" is defined twice"},
        {"PartitionName=p Nodes=n1\n  AllowGroups=a", "s.conf:2: AllowGroups is on a line that"},
        {"PartitionName=\"p AllowGroups=a\"", "is not a name"},
        {"PartitionName=p AllowGroup=a", "s.conf:1: a partition has no \"AllowGroup\""},
        {"PartitionName=p\n AllowGroups=a\n Nodes=n1,\nn2\n",
         "s.conf:3: partition \"p\" is cut off"},
        {"No partitions in the system\n", "s.conf:1: scontrol printed no partition"},
        {"Partition gpu not found\n", "s.conf:1: scontrol printed no partition"},
        {"{\n  \"partitions\": [\n", "s.conf:1: this is JSON or YAML"},
        {"%YAML 1.1\n---\n", "s.conf:1: this is JSON or YAML"},
        {"ReservationName=r Nodes=n1 PartitionName=(null)", "this is a reservation"},
        {"NodeName=n1 Arch=x86_64\n   CPUAlloc=0\n", "settings or nodes, not of partitions"},
        {"PartitionName=p Nodes=ALL", "s.conf:1: the nodes depend on NodeName lines"},
        {"PartitionName=p Nodes=" + join(Names(21, "n[1-200000]")), "name over 4000000 nodes"},
    }));
    CHECK_THROWS_WITH(partitions_from(text), mentions(message));
}

TEST_CASE("nodes with two owners are reported and given to neither") {
    const std::string text =
        "PartitionName=a Nodes=n[1-3] AllowAccounts=x\n"
        "PartitionName=b Nodes=n[3-4] AllowGroups=y\n";
    const imports::Import import = imported_partitions(text);
    CHECK_THAT(join(import.warnings), mentions("partitions a and b overlap on n3"));
    CHECK(import.manifest.contested.str() == "n3");
    CHECK(contains(entries_of(import.manifest), R"({team: a, nodes: "n[1-2]"})"));
    CHECK(contains(entries_of(import.manifest), R"({team: b, nodes: "n4"})"));
    CHECK(entries_of(imported_partitions(text, {"b"}).manifest).back() ==
          R"({team: a, nodes: "n[1-3]"})");
    CHECK_THROWS_WITH(imported_partitions(text, {"c"}), mentions("no partition \"c\""));
}

TEST_CASE("one owner's two partitions do not contest a node") {
    const imports::Import import = imported_partitions(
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
    const imports::Import import =
        imports::import_reservations({{"now", one, {today - 60, today + 3600}, {"Geo"}},
                                      {"next", one, soon, {}, {}, {"bob", "alice"}},
                                      {"work", one, soon, {}, {}, {"bob"}, {"MAINT"}},
                                      {"class", two, soon, {"geo"}, {}, {}, {"HOURLY"}},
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

TEST_CASE("a native reservation that repeats becomes a series of extra nodes, on Slurm's days") {
    const InZone utc("UTC");
    const NodeSet one = NodeSet::parse("n1");
    const auto hours = [](Time first, Time last) {  // of Friday 15 January
        return Window{today + (first - 8) * 3600, today + (last - 8) * 3600};
    };
    const auto series = [](const std::string& team, const std::string& nodes,
                           const std::string& rule) {
        return "{team: " + team + ", nodes: \"" + nodes + "\", repeat: " + rule +
               ", extra: true, lend: false}";
    };
    const imports::Import import = imports::import_reservations(
        {{"daily", one, hours(7, 9), {}, {}, {"bob"}, {"DAILY"}},
         {"weekly", one, hours(10, 12), {"geo"}, {}, {}, {"WEEKLY"}},
         {"workday", one, hours(12, 13), {"geo"}, {}, {}, {"WEEKDAY"}},
         // Slurm goes by the day on which an occurrence ends.
         {"night", NodeSet::parse("n2"), hours(70, 78), {"geo"}, {}, {}, {"WEEKDAY"}},
         {"wide", NodeSet::parse("w[1-10000]"), hours(10, 12), {"geo"}, {}, {}, {"DAILY"}},
         {"endless", NodeSet::parse("n3"), hours(10, 34), {"geo"}, {}, {}, {"DAILY"}},
         {"rival", NodeSet::parse("n4"), hours(10, 12), {"geo"}, {}, {}, {"DAILY"}},
         {"exam", NodeSet::parse("n4"), hours(35, 36), {"optics"}}},
        {}, {}, today);
    const std::string text = join(entries_of(import.manifest), "\n");
    const auto times = [](const char* start, const char* end, const char* until) {
        return std::string(R"(, zone: UTC, start: "2027-01-)") + start + R"(", end: "2027-01-)" +
               end + R"(", until: ")" + until + "\"";
    };
    CHECK_THAT(text, mentions("{name: daily, users: [bob]}"));
    CHECK_THAT(text, mentions(series("daily", "n1",
                                     "daily" + times("15T07:00", "15T09:00", "2028-01-15"))));
    CHECK_THAT(text, mentions(series("weekly", "n1",
                                     "weekly" + times("15T10:00", "15T12:00", "2028-01-14"))));
    CHECK_THAT(text, mentions(series("workday", "n1",
                                     "weekdays" + times("15T12:00", "15T13:00", "2028-01-14"))));
    CHECK_THAT(text,
               mentions("\"mon,tue,wed,thu,sun\"" + times("17T22:00", "18T06:00", "2028-01-17")));
    CHECK_THAT(text, mentions("daily" + times("15T10:00", "15T12:00", "2027-01-16")));
    CHECK_THAT(
        join(import.manifest.comments),
        mentions("endless is left out: with daily repeats, each occurrence would run into") &&
            mentions("weekly (WEEKLY) becomes a series"));
    CHECK_THAT(join(import.warnings), mentions("exam and rival overlap on n4"));
    CHECK_NOTHROW(config::parse_manifest(config::write_manifest(import.manifest), "m.yaml"));
}
