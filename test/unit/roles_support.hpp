#pragma once

#include "config/manifest.hpp"
#include "simulation/people.hpp"
#include "unit/world_support.hpp"
#include "visible/data.hpp"

namespace reserve::sim {

inline write::Actor by_munge(const std::string& user) {
    return {user, "munge", person(user).user.uid};
}

/// alice coordinates vision, and bob is in it. carol is a listed lead of speech. erin is in both,
/// and dave in neither.
///
///   1  vision  n[1-2] for 10 days       3  speech  n2, on loan from vision for the first day
///   2  speech  n[4-5] for 10 days       4  speech  n1, from the day that vision's ends
struct TwoTeams {
    World world{{.accounting = true}};

    TwoTeams() {
        world.slurm.coordinators[person("alice").user.uid] = {"vision"};
        reserve_by(world, {{"team", "vision"},
                           {"nodes", "n[1-2]"},
                           {"time", "10-0"},
                           {"reason", "secret-of-vision"}});
        reserve_by(world, {{"team", "speech"},
                           {"nodes", "n[4-5]"},
                           {"time", "10-0"},
                           {"reason", "secret-of-speech"}});
        world.write(loan(
            {{"nodes", "n2"}, {"to", "speech"}, {"time", "1-0"}, {"reason", "secret-of-speech"}}));
        reserve_by(world, {{"team", "speech"},
                           {"nodes", "n1"},
                           {"start", "now+10days"},
                           {"reason", "secret-of-speech"}});
        world.write({edits::SetTeam{.team = "speech", .leads = Names{"carol"}}});
    }

    edits::Edit loan(const std::map<std::string, std::string>& texts) const {
        return edit_of("loan", texts, {}, world.now);
    }
    edits::Edit update(const std::map<std::string, std::string>& texts,
                       const std::map<std::string, bool>& flags = {}) const {
        return edit_of("update", texts, flags, world.now);
    }

    write::WriteResult write_as(const write::Actor& actor, const edits::Edit& edit,
                                bool dry_run = false) {
        write::WriteResult result;
        world.run([&](Site& site) {
            result = write::write(site, edit, actor, {"the command", dry_run});
        });
        return result;
    }

    /// Runs a read as reserve-web would for that user.
    void read_as(const std::string& user, const std::function<void(const visible::Data&)>& read) {
        world.run([&](Site& site) {
            site.answer(write::limited_viewer(site, by_munge(user), world.store().state()));
            read(visible::Data(site));
        });
    }
};

}  // namespace reserve::sim
