// What a lead can plan and take back, and renaming a team.
#include "unit/command_support.hpp"

namespace reserve::sim {
namespace {

struct Leads : TwoTeams {
    /// The exit code, and all that was printed.
    std::string as(const std::string& user, const std::string& line, const std::string& file = "") {
        const Printed printed = reservectl(world, line, {.user = user, .file = file});
        return std::to_string(printed.exit) + ": " + printed.out + printed.errors;
    }
    std::string done(const std::string& user, const std::string& line,
                     const std::string& file = "") {
        const Printed printed = reservectl(world, line, {.user = user, .file = file});
        INFO(line + "\n" + printed.errors);
        REQUIRE(printed.exit == 0);
        return printed.out;
    }
    std::string undo_last() const { return "undo " + std::to_string(world.store().last_change()); }
    std::string holder(const std::string& node, Time later = 0) const {
        return world.oracle.holder(node, world.now + later);
    }
};

}  // namespace

TEST_CASE_METHOD(Leads, "a lead can shorten or call off a loan until it begins") {
    done("alice", "loan n1 --to guests --start now+2days --time 3-0");  // reservation 5
    done("alice", "update 5 --end -1-0");
    done("alice", "update 5 --start now+3days");
    CHECK(holder("n1", 2 * a_day) + holder("n1", 3 * a_day) + holder("n1", 4 * a_day) ==
          "visionguestsvision");
    CHECK_THAT(as("alice", "update 5 --no-lend"), mentions("4: "));
    CHECK_THAT(as("carol", "release --id 5"), mentions("4: "));
    done("alice", "release --id 5");
    CHECK(holder("n1", 3 * a_day) == "vision");

    done("alice", undo_last());
    world.pass(3 * a_day);
    for (const char* line : {"release --id 5", "update 5 --end -60", "undo 10"})
        CHECK_THAT(as("alice", line), mentions("4: ") && mentions("once it has begun"));
}

TEST_CASE_METHOD(Leads, "a lead can undo their own release while nobody else has the nodes") {
    const std::string line = GENERATE("release vision --all", "release --id 1", "release vision n1",
                                      "update 1 --end -5-0");
    const std::string before = done("root", "list");
    done("alice", line);
    const std::string undo = undo_last();
    CHECK(holder("n1", 6 * a_day).empty());
    SECTION("at once") {
        world.write({edits::SetTeam{.team = "vision", .leads = Names{"bob"}}});
        CHECK_THAT(as("bob", undo), mentions("4: "));
        done("alice", undo);
        CHECK(done("root", "list") == before);
    }
    SECTION("but not from another team") {
        done("root", "reserve guests n1 --start now+6days --time 60");
        CHECK_THAT(as("alice", undo), mentions("3: ") && !mentions("guests"));
    }
    SECTION("and not once an administrator has taken the same away") {
        done("alice", undo);
        done("root", line);
        CHECK_THAT(as("alice", undo), mentions("4: ") && mentions("an administrator has changed"));
        CHECK_THAT(as("alice", undo_last()), mentions("4: "));
        CHECK(holder("n1", 6 * a_day).empty());
    }
}

TEST_CASE_METHOD(Leads, "a loan that was given back is the lender's again") {
    done("carol", "release --id 3");
    CHECK_THAT(as("carol", undo_last()), mentions("4: "));
    CHECK(holder("n2") == "vision");
}

TEST_CASE_METHOD(Leads, "a lead cannot lift a --max-time by lending") {
    done("root", "reserve vision n1 --start now+2days --time 1-0 --max-time 60");
    done("alice", "loan n1 --to lab --time 1-0");  // reservation 6
    CHECK_THAT(as("alice", "update 6 --end +2-0"),
               mentions("4: ") && mentions("lift the --max-time"));
    CHECK_THAT(done("alice", "loan n1 --to lab --start now+2days --time 60"),
               mentions("on loan from vision, jobs of up to 0-01:00:00"));
}

TEST_CASE_METHOD(Leads, "a lead can try a reservation, and is told what to send on") {
    CHECK_THAT(as("alice", "reserve vision n7 --start now+20days --time 2-0 --extra --dry-run"),
               mentions("0: + vision n7") &&
                   mentions("Send them: reservectl reserve vision n7 --start now+20days --time 2-0 "
                            "--extra\n"));
    CHECK_THAT(as("alice", "reserve vision --count 2 --dry-run"), mentions("0: + vision n"));
    CHECK_THAT(as("alice", "reserve vision n[3-4] --dry-run"),
               mentions("3: ") && mentions("n4 is held by speech") && !mentions("secret"));
    CHECK_THAT(as("alice", "reserve vision n7"), mentions("4: ") && mentions("Add --dry-run"));
    CHECK_THAT(as("alice", "reserve vision n4 --from speech --dry-run"), mentions("4: "));
    CHECK_THAT(as("bob", "reserve vision n7 --dry-run"), mentions("4: "));
    CHECK(world.store().last_change() == 5);
}

TEST_CASE_METHOD(Leads, "any user can ask what is free later") {
    const auto free = [&](const std::string& when) {
        Names names;
        for (const auto& line : split(done("dave", "nodes --free -nP " + when), "\n"))
            names.push_back(split(line, "|").front());
        return NodeSet(names).str();
    };
    done("root",
         "reserve guests n7 --start 2027-02-02T10:00 --end 12:00 --repeat tue,thu --until "
         "2027-03-01");
    world.slurm.reservations["patch"] = {
        "patch", NodeSet({"n8"}), {world.now + 30 * a_day, world.now + 31 * a_day}};
    CHECK(free("--time 1-0") == "n[3,6-8]");
    CHECK(free("--start 2027-02-01 --time 1-0") == "n[2-8]");
    CHECK(free("--start 2027-02-01 --time 2-0") == "n[2-6,8]");
    CHECK(free("--start 2027-02-04T12:00 --end 18:00") == "n[2-8]");
    CHECK(free("--start 2027-02-04T11:00") == "n[2-6,8]");
    CHECK(free("--start 2027-02-01 --end 2027-03-01") == "n[2-6]");
    CHECK_THAT(done("dave", "nodes n1 --time 20-0 -nP"), mentions("|vision,speech|"));
    CHECK_THAT(as("dave", "nodes --start 2020-01-01"), mentions("2: ") && mentions("in the past"));

    world.slurm.settings.hides_reservations = true;
    CHECK_THAT(done("dave", "nodes n1 --time 20-0 -nP"), mentions("|(private)|"));
}

TEST_CASE_METHOD(Leads, "team list has the coordinators among the leads") {
    world.slurm.coordinators[person("dave").user.uid] = {"root"};
    const auto teams = output::Json::parse(done("root", "team list --json")).at("teams");
    CHECK(output::to_text(teams.at(1).at("coordinators"), false) == R"(["alice","dave"])");
    CHECK(teams.at(1).at("leads").empty());
    CHECK_THAT(done("root", "team list -nP"), mentions("|carol,dave|") && mentions("|alice,dave|"));
    CHECK_THAT(done("bob", "team list -nP"), mentions("|alice,dave|") && !mentions("carol"));
    world.slurm.is_up = false;
    CHECK_THAT(as("root", "team list"), mentions("0: ") && mentions("lack the coordinators"));
}

TEST_CASE_METHOD(Leads, "a renamed team keeps its members, reservations, history and usage") {
    Setup setup = world.setup();
    setup.by_reservation = GENERATE(false, true);
    world.set_up(setup);
    world.watching = true;
    done("alice", "update 1 --no-lend");  // change 6
    world.submit({.user = "bob", .runtime = 2 * an_hour});
    world.pass(3 * an_hour);
    const JobId queued = world.submit({.user = "alice", .nodes = 2});
    const auto all_of_it = [&] {
        return done("root", "list") + done("root", "report --end 2027-01-15T10:00") +
               join(story_of(world), "\n");
    };
    const std::string before = all_of_it();

    CHECK_THAT(done("root", "team rename vision voyage --dry-run"), !mentions("Already so"));
    CHECK(all_of_it() == before);
    CHECK(done("root", "team rename Vision voyage") ==
          "voyage keeps its members: those of account vision.\n"
          "Its nodes get the feature team-voyage in place of team-vision, so no job can ask for "
          "that.\n~ team vision is now called voyage\nSaved as change 7.\n");
    world.pass(10);
    std::string renamed = before;
    for (auto place = renamed.find("vision"); place != std::string::npos;
         place = renamed.find("vision", place + 1)) {
        if (place < 3 || renamed.substr(place - 3, 3) != "of-") renamed.replace(place, 6, "voyage");
    }
    CHECK(all_of_it() == renamed);
    CHECK(open_to(world, queued) == "n1");
    CHECK_THAT(done("bob", "history --team voyage"),
               mentions("+ voyage n[1-2]") && mentions("alice (lead of voyage)") &&
                   mentions("~ team vision is now called voyage"));
    CHECK_THAT(done("root", "team rename vision voyage"), mentions("Already so"));
    CHECK_THAT(as("alice", "undo 7"), mentions("4: "));

    done("alice", "undo 6");
    done("alice", "undo 8");
    done("root", "undo 7");
    world.pass(10);
    CHECK(all_of_it() == before);
    CHECK_FALSE(world.store().state().teams.contains("vision"));
    CHECK_THAT(done("root", "undo 7"), mentions("Already so"));
    world.settle();
}

TEST_CASE_METHOD(Leads, "a rename cannot make two teams one") {
    CHECK_THAT(as("root", "team rename vision Speech"),
               mentions("3: ") && mentions("team speech already"));
    done("root", "reserve guests n8");
    done("root", "release guests --all");
    CHECK_THAT(as("root", "team rename vision guests"),
               mentions("3: ") && mentions("another team guests"));
    CHECK_THAT(as("root", "team rename vison sight"),
               mentions("2: ") && mentions("Did you mean vision?"));
    CHECK_THAT(as("root", "team rename vision a'b"), mentions("2: "));
    done("root", "team rename vision sight");
    const std::string undo = undo_last();
    done("root", "team rename sight eyes");
    CHECK_THAT(as("root", undo), mentions("3: ") && mentions("sight has been renamed or removed"));
}

TEST_CASE_METHOD(Leads, "a manifest renames a team in the same change as the rest") {
    const std::string manifest =
        "teams: [{name: talk, renamed_from: speech, accounts: [speech], overflow: true}]\n";
    const std::string before = done("root", "export");
    CHECK_THAT(
        done("root", "apply -f -", manifest),
        mentions("~ team speech is now called talk\n~ team talk: accounts speech; overflow"));
    CHECK(holder("n4") == "talk");
    CHECK_THAT(done("root", "apply -f -", manifest), mentions("Already so"));
    done("root", undo_last());
    CHECK(done("root", "export") == before);
    CHECK_THAT(as("root", "apply -f -", manifest + "reservations: [{team: talk, nodes: n1}]\n"),
               mentions("3: "));
    CHECK(holder("n4") == "speech");
}

}  // namespace reserve::sim
