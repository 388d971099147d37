// The command line's output, errors and exit codes, and the API's requests, which come from the
// same table.
#include "unit/command_support.hpp"
#include "unit/zone_support.hpp"

namespace reserve::sim {

namespace {

struct Commands : CommandLine {
    InZone zone{"UTC"};

    /// `route_name` is such as "PATCH /reservations/*".
    static cli::Invocation request(const std::string& route_name, const std::string& in_path,
                                   const std::string& body) {
        for (const cli::Command& command : cli::all_commands()) {
            for (const cli::Route& route : command.routes) {
                if (route.method + " " + route.path == route_name)
                    return cli::parse_api_request(command, route, in_path, body);
            }
        }
        throw std::logic_error("there is no route " + route_name);
    }
    void send(const std::string& route, const std::string& in_path, const std::string& body) {
        world.write(request(route, in_path, body).edit(world.now));
    }
};

constexpr const char* site_manifest = R"(version: 1
teams:
  - {name: beta, groups: [speech], overflow: true}
reservations:
  - {team: beta, nodes: n7}
  - {team: vision, nodes: "n[5-6]", end: 2037-01-15T08:00:00Z, lend: false, reason: INC-2231}
nodes:
  - {nodes: "n[1-2]", weight: 10, features: [fast]}
)";

}  // namespace

TEST_CASE_METHOD(Commands, "reserve says what it did, and repeating it changes nothing") {
    CHECK_THAT(run("reserve vision n[5-6] --end 2099-01-15T08:00 --reason INC-2231"),
               mentions("+ vision n[5-6] (8 h100) until 2099-01-15T08:00") &&
                   mentions("vision will not run on n[1-4,7-8] until 2099-01-15T08:00"));
    CHECK_THAT(output::to_text(json("reserve vision n5 --end 2099-01-15T08:00"), false),
               mentions(R"({"version":1,"changed":false,"change":null,)"));
    CHECK(json("list").at("default_policy") == "shared");
    CHECK(listed({"team", "nodes", "reason"}) == R"(["vision","n[5-6]","INC-2231"])");
    CHECK(run("list vision -nP").starts_with("vision|n[5-6]|8 h100|"));
}

TEST_CASE_METHOD(Commands, "a conflict names the holder and changes nothing") {
    run("reserve vision n2 --reason INC-2231");
    CHECK(refusal("reserve speech n[2-3]") ==
          "exit 3: n2 is held by vision (change 1, \"INC-2231\"). Nothing changed.\n"
          "Release it first, or move it: reservectl reserve speech n2 --from vision\n");
    CHECK(run("list speech -n").empty());
}

TEST_CASE_METHOD(Commands, "bad input exits 2 with the nearest valid word") {
    run("reserve vision n8");
    for (const auto& [line, cause] : std::map<std::string, std::string>{
             {"reserve visoin n1", "Did you mean vision?"},
             {"reserve vision n01", "Did you mean n1?"},
             {"reserv vision n1", "Did you mean reserve?"},
             {"reserve vision n1 --reasn=x", "Did you mean --reason?"},
             {"team lsit", "Did you mean list?"},
             {"set nodes vision n1", "unknown command"},
             {"update 1 --revision 1.0", "unknown option"},
             {"release vision", "give HOSTLIST or --all"},
             {"release vision --all --on tomorrow", "--on needs --id"},
             {"reserve vision n1 --end tomorrow --time 10", "give --end or --time, not both"},
             {"reserve vision n1 --lend --no-lend", "give --lend or --no-lend, not both"},
             {"reserve vision n1 --end 2001-01-01", "in the past"},
             {"reserve vision n1 --time 10 --time 20", "more than once"},
             {"reserve vision n[1-99999999999]", "n[1-99999999999]"},
             {"nodes nosuch", "unknown node"},
             {"weight n1 4294967281", "weight"},
             {"weight n1 -1", "weight"},
             {"feature add n1 a&b", "a&b"},
             {"why alice", "not a job id"},
             {"report --csv --json", "not both"}}) {
        CAPTURE(line);
        CHECK_THAT(refusal(line), mentions("exit 2: ") && mentions(cause));
    }
}

TEST_CASE_METHOD(Commands, "a reason cannot drive the terminal or add a column") {
    const std::string reason = "it's | \"fine\"; DROP TABLE bookings";
    run("reserve vision n1 --reason", {.more_words = {reason}});
    CHECK(std::ranges::count(run("list -nP"), '|') == 8);
    CHECK(json("list").at("reservations").at(0).at("reason") == reason);
    const Printed printed = reservectl(world, "reserve vision n2 --reason \033[2Jgone");
    CHECK_THAT(printed.out + printed.errors + run("list"), !mentions("\033"));
}

TEST_CASE_METHOD(Commands, "the options of update each change one term, and undo reverses one") {
    CHECK(json("reserve speech n3 --end 2099-01-15T08:00Z --reason why")
              .at("new_reservations")
              .at(0) == 1);
    for (const char* line : {"update 1 --no-lend", "update 1 --end +7-0", "update 1 --end -1-0"})
        run(line);
    const Names terms{"id", "nodes", "end", "lend", "reason"};
    CHECK(listed(terms) == R"([1,"n3","2099-01-21T08:00:00Z",false,"why"])");
    run("update 1 --end never --dry-run");
    run("undo 4");
    CHECK(listed(terms) == R"([1,"n3","2099-01-22T08:00:00Z",false,"why"])");
    CHECK_THAT(run("list -P"), mentions("|REASON|ID|") && mentions("|why|1|"));
    CHECK_THAT(refusal("update 1"), mentions("exit 2"));
    CHECK_THAT(refusal("update 1 --lend", {"carol"}), mentions("exit 4"));
}

TEST_CASE_METHOD(Commands, "reserving a node again drops its end, and the advice brings it back") {
    run("reserve speech n3 --end 2099-01-15T08:00");
    const Printed again = reservectl(world, "reserve speech n3 --no-lend");
    const std::string said = again.out + again.errors;
    REQUIRE_THAT(said, mentions("n3 was held until 2099-01-15T08:00, and now has no end") &&
                           mentions("reservectl update 1"));
    run(split(said.substr(said.find("update 1")), "\n").front());
    CHECK(listed({"end", "lend", "id"}) == R"(["2099-01-15T08:00:00Z",false,1])");
}

TEST_CASE_METHOD(Commands,
                 "repeating --count takes nothing more, however the answer is asked for") {
    run("reserve vision --count 2 --start now+1hour");
    const std::string first = run("list -nP");
    world.pass(5);
    CHECK(json("reserve vision --count 2 --start now+1hour").at("changed") == false);
    CHECK_THAT(run("reserve vision --dry-run --start now+1hour --count 2"), mentions("Already so"));
    CHECK(run("list -nP") == first);
}

TEST_CASE_METHOD(Commands, "applying twice, or applying an export, changes nothing") {
    run("apply -f -", {.file = site_manifest});
    CHECK(json("apply -f - --prune", {.file = site_manifest}).at("changed") == false);
    run("reserve guests n1 --start now+1days --time 2-0 --reason",
        {.more_words = {"two\nlines: \"é\""}});
    std::string exported = run("export");
    CHECK(json("apply -f - --prune", {.file = exported}).at("changed") == false);
    CHECK(run("export") == exported);

    const auto line = exported.rfind('\n', exported.find("team: vision"));
    exported.erase(line, exported.find('\n', line + 1) - line);
    run("apply -f -", {.file = exported});
    CHECK_THAT(listed({"team"}), mentions("vision"));
    run("apply -f - --prune", {.file = exported});
    CHECK(listed({"team", "nodes"}) == R"(["beta","n7","guests","n1"])");
}

TEST_CASE_METHOD(Commands, "a bad, empty or cut-off manifest changes nothing") {
    run("apply -f -", {.file = site_manifest});
    const std::string exported = run("export");
    const std::string start =
        "reservations:\n- {team: guests, nodes: n1}\n- {team: guests, nodes: ";
    CHECK_THAT(refusal("apply -f bad.yaml --prune", {.file = start + "n99}\n"}),
               mentions("exit 2: ") && mentions("bad.yaml:3: unknown node n99"));
    CHECK_THAT(refusal("apply -f bad.yaml", {.file = start + "n5}\n"}),
               mentions("exit 3: ") && mentions("bad.yaml:3: n5 is held by vision"));
    CHECK_THAT(refusal("apply -f - --prune"),
               mentions("exit 2: ") && mentions("the manifest is empty"));
    CHECK_THAT(refusal("apply -f - --prune",
                       {.file = exported.substr(0, exported.find("\nreservations:") + 1)}),
               mentions("exit 2: ") && mentions("the manifest is cut off"));
    CHECK(run("export") == exported);
}

TEST_CASE_METHOD(Commands,
                 "undo reverses a manifest in Slurm too, unless a later change conflicts") {
    const auto weight = [&] { return world.slurm.nodes.find("n1")->weight; };
    const auto first_weight = weight();
    run("apply -f -", {.file = site_manifest});
    CHECK(weight() == 10);
    run("reserve guests n6 --from vision");
    CHECK_THAT(refusal("undo 1"), mentions("exit 3: ") && mentions("reservectl undo 2"));
    run("undo 2 --dry-run");
    CHECK(json("undo 2").at("change") == 3);
    CHECK(json("undo 1").at("change") == 4);
    CHECK(run("list -n").empty());
    CHECK(weight() == first_weight);
    CHECK(json("undo 1").at("changed") == false);
    CHECK_THAT(refusal("undo 9999"), mentions("exit 2: "));
}

TEST_CASE_METHOD(TwoTeams, "every command that writes is refused to users, and most to leads") {
    REQUIRE(reservectl(world, "update 1 --reason another").exit == 0);  // change 6
    const std::string exported = reservectl(world, "export").out;
    const std::map<std::string, int> exit_for_lead{{"loan n1 --to guests --time 60", 0},
                                                   {"update 1 --end -1-0", 0},
                                                   {"update 1 --no-lend", 0},
                                                   {"release vision n1", 0},
                                                   {"undo 6", 0},
                                                   {"update 1 --end +1-0", 4},
                                                   {"reserve vision n8", 0},
                                                   {"reserve guests n8", 4},
                                                   {"team rename vision sight", 4},
                                                   {"replace n1 --with n8", 4},
                                                   {"apply -f -", 4},
                                                   {"team set vision --leads bob", 4},
                                                   {"team add vision --users dave", 4},
                                                   {"team drop speech --accounts speech", 4},
                                                   {"team remove speech", 4},
                                                   {"weight n1 5", 4},
                                                   {"feature add n1 fast", 4},
                                                   {"feature remove n1 fast", 4},
                                                   {"retire n8", 4}};
    std::string tried;
    for (const auto& [line, exit] : exit_for_lead) {
        CAPTURE(line);
        for (const char* user : {"bob", "carol", "dave"})
            CHECK(reservectl(world, line, {.user = user, .file = exported}).exit == 4);
        CHECK(reservectl(world, line + " --dry-run", {.user = "alice", .file = exported}).exit ==
              exit);
        tried += "|" + line;
    }
    CHECK(reservectl(world, "export").out == exported);
    for (const cli::Command& command : cli::all_commands()) {
        if (command.kind == cli::Command::Kind::write && command.runs == cli::Command::Runs::served)
            CHECK_THAT(tried, mentions("|" + command.name));
    }
}

TEST_CASE_METHOD(Commands, "the options of history filter by team, node and time") {
    run("reserve guests n2 --reason", {.more_words = {"ticket 7"}});
    run("weight n8 5");
    CHECK_THAT(run("history --team guests --node n2 --since now-1hour"),
               mentions("change 1 ") && mentions("Reason: ticket 7") && mentions("+ guests n2") &&
                   !mentions("n8"));
    CHECK_THAT(run("history --node n8 -nP --last 1"), mentions("|root|weight n8 5|"));
    CHECK(output::to_text(json("history --until yesterday").at("history")) == "[]");
    CHECK_THAT(refusal("history --team guets"),
               mentions("exit 2") && mentions("Did you mean guests?"));
}

TEST_CASE_METHOD(Commands, "a request to the API is the command that the history gets for it") {
    const std::vector<Names> cases{
        {"POST /reservations", "",
         R"({"team": "vision", "gpus": 8, "gpu_type": "h100", "replace_down": true, "more": false})",
         "reserve vision --gpu-type h100 --gpus 8 --replace-down"},
        {"POST /loans", "",
         R"({"nodes": "n2,n1", "to": "guests", "time": "60", "drain": false, "end": null})",
         "loan 'n[1-2]' --no-drain --time 60 --to guests"},
        {"POST /nodes/*/replace", "n1", R"({"with": "n3", "requeue_only": "7"})",
         "replace n1 --with n3"},
        {"PATCH /reservations/*", "3", R"({"end": null, "lend": false, "revision": "1.0"})",
         "update 3 --end never --no-lend"},
        {"DELETE /reservations/*", "3", R"({"on": "2099-01-12"})",
         "release --id 3 --on 2099-01-12"},
        {"DELETE /teams/*/nodes", "vision", "", "release vision --all"},
        {"PATCH /teams/*/settings", "beta", R"({"users": "", "overflow": true, "reason": "why"})",
         "team set beta --overflow yes --users ''"},
        {"DELETE /teams/*/settings", "beta", "{}", "team remove beta"},
        {"POST /teams/*/members", "beta", R"({"users": "dave"})", "team add beta --users dave"},
        {"DELETE /teams/*/members", "beta", R"({"users": "dave"})", "team drop beta --users dave"},
        {"POST /history/*/undo", "4", R"({"dry_run": true})", "undo 4 --dry-run"}};
    for (const Names& each : cases) CHECK(request(each[0], each[1], each[2]).line == each[3]);
}

TEST_CASE_METHOD(Commands, "the fields that only the API has reach the edit") {
    const edits::Edit edit =
        request(
            "PATCH /reservations/*", "3",
            R"({"running": "requeue", "requeue_only": "7,8", "revision": "1.0", "reason": "why"})")
            .edit(world.now);
    CHECK(edit.requeue_running);
    CHECK(edit.requeue_only == Names{"7", "8"});
    CHECK(edit.reason == "why");
    CHECK((edit.only_if_still && edit.only_if_still->reservation == 3));

    run("reserve vision n1");
    CHECK_THAT(
        refusal_of([&] { send("DELETE /teams/*/nodes", "vision", R"({"revision": "0.0"})"); }),
        mentions("vision has changed meanwhile: root made change 1"));
}

TEST_CASE_METHOD(Commands, "PUT keeps the terms and later reservations; DELETE clears all") {
    run("reserve vision n1 --end 2099-01-01T00:00Z --no-lend --reason INC-2");
    run("reserve vision n4 --start now+1days");
    const Names terms{"nodes", "end", "lend", "reason"};
    send("PUT /teams/*/nodes", "vision", R"({"nodes": "n[1-2]"})");
    CHECK(listed(terms) ==
          R"(["n[1-2]","2099-01-01T00:00:00Z",false,"INC-2","n4",null,true,null])");
    send("PUT /teams/*/nodes", "vision", R"({"nodes": "n[1-2]", "end": null, "lend": true})");
    CHECK(listed(terms) == R"(["n[1-2]",null,true,"INC-2","n4",null,true,null])");
    send("DELETE /teams/*/nodes", "vision", "");
    CHECK(listed(terms) == "[]");
}

TEST_CASE_METHOD(Commands, "a bad request to the API is refused with its cause") {
    world.set_up({.always_shared = "n8"});
    for (const auto& each : std::map<std::string, std::string>{
             {"", "the field nodes is missing"},
             {R"({"nodes": "n1")", "not valid JSON"},
             {R"(["n1"])", "not a JSON object"},
             {R"({"nodes": ["n1"]})", "nodes cannot be a list"},
             {R"({"nodes": 1})", "nodes must be a string"},
             {R"({"nodes": 1e999})", "too large"},
             {R"({"nodes": "n1", "nodes": "n2"})", "given twice"},
             {R"({"nodes": "n1", "dryrun": true})", "unknown field"},
             {R"({"nodes": "n1", "team": "speech"})", "unknown field"},
             {R"({"nodes": "n1", "json": true})", "unknown field"},
             {R"({"nodes": "n1", "dry_run": "yes"})", "dry_run must be true or false"},
             {R"({"nodes": "n1", "reason": "a\u0000b"})", "NUL"},
             {R"({"nodes": "n1", "end": "2001-01-01"})", "in the past"},
             {R"({"nodes": "n1", "revision": "x"})", "not a revision"},
             {R"({"nodes": ""})", "use DELETE"},
             {R"({"nodes": "n9"})", "unknown node n9"},
             {R"({"nodes": "n[1-999999999]"})", "host list"},
             {R"({"nodes": "n8"})", "always_shared"}}) {
        CHECK_THAT(refusal_of([&] { send("PUT /teams/*/nodes", "vision", each.first); }),
                   mentions(each.second));
    }
    const auto refusal_to_reserve = [&](const std::string& body) {
        return refusal_of([&] { send("POST /reservations", "", body); });
    };
    CHECK_THAT(refusal_to_reserve(R"({"team": "vision", "count": "two"})"),
               mentions("count must be a number"));
    CHECK_THAT(refusal_to_reserve(R"({"team": "vision", "nodes": "n2", "rack": "1"})"),
               mentions("give nodes or rack, not both"));
    CHECK_THAT(refusal_of([&] { send("DELETE /reservations/*", "1", R"({"nodes": "n1"})"); }),
               mentions("give id or nodes, not both"));
    CHECK(world.store().history().empty());
}

TEST_CASE("every example in the table parses, and asks for its own command") {
    for (const cli::Command& command : cli::command_line_commands()) {
        REQUIRE_FALSE(command.examples.empty());
        for (const auto& example : command.examples) {
            CAPTURE(example);
            Printed printed;
            const auto invocation =
                cli::parse_command_line(split(split(example, "|<>").front(), " "), printed);
            CHECK((invocation && invocation->command->name == command.name));
        }
    }
}

TEST_CASE("the server runs no command that works on the controller's files or daemons") {
    Names local;
    for (const cli::Command& command : cli::all_commands()) {
        if (command.runs == cli::Command::Runs::locally) local.push_back(command.name);
    }
    CHECK(join(sorted_unique(local)) ==
          "audit,backup,check,import coldfront,import partitions,import "
          "reservations,restore,setup,sync");
}

}  // namespace reserve::sim
