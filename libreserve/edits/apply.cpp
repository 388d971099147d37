#include "edits/apply.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <utility>

#include "config/manifest_writer.hpp"
#include "model/loans.hpp"
#include "model/names.hpp"
#include "site/catalog.hpp"

namespace reserve::edits {
namespace {

using ReservationEntry = config::Manifest::ReservationEntry;

/// Each unknown name costs a search for a similar one to suggest.
constexpr std::size_t most_unknown_members = 50;

class ManifestApplier {
public:
    ManifestApplier(State& state, const config::Manifest& manifest, const ApplyOptions& options,
                    const NameChecks& checks, Time now)
        : state_(state),
          manifest_(manifest),
          options_(options),
          checks_(checks),
          now_(now),
          rebooking_(state, now) {
        for (const auto& name : state.team_names()) stored_names_[lower(name)] = name;
        for (const auto& entry : state.bookings) {
            for (const auto& held : entry.second) {
                // Only a team's own nodes say which manifest looks after it.
                if (held.kind == HoldingKind::own) sources_[held.team].insert(held.source);
            }
        }
        for (const auto& [name, team] : state.teams) sources_[name] = {team.source};
    }

    Names run() {
        if (manifest_.teams) {
            for (const auto& entry : *manifest_.teams) {
                at_place(entry.place, [&] { put_team(entry); });
            }
            refuse_unknown_members();
        }
        if (manifest_.reservations) put_reservations(*manifest_.reservations);
        if (manifest_.teams && options_.prune) prune_teams();
        if (manifest_.nodes) {
            apply_node_entries(state_, *manifest_.nodes, options_.prune, checks_.nodes);
        }
        if (options_.prune && manifest_.source.empty()) warn_of_absent_sections();
        return std::move(warnings_);
    }

private:
    struct Wish {
        Booking booking;
        const ReservationEntry* entry;
        Rebooking::Ask ask;
    };

    bool speaks_for(const std::string& source) const {
        return manifest_.source.empty() || source == manifest_.source;
    }

    /// An import from ColdFront may take over a team that was imported from the partitions: it is
    /// the same team, with fresher members.
    bool may_take(const std::string& source) const {
        return speaks_for(source) || options_.adopt ||
               (manifest_.source == coldfront_source && source == partitions_source);
    }

    std::string source_for(const std::string& own) const {
        return manifest_.source.empty() ? own : manifest_.source;
    }

    /// Warns, once, if the team is someone else's.
    bool may_edit(const std::string& team) {
        const auto found = sources_.find(team);
        if (found == sources_.end() ||
            std::ranges::any_of(found->second, [&](const auto& each) { return may_take(each); })) {
            return true;
        }
        if (const auto& source = *found->second.begin(); left_alone_.insert(team).second) {
            warnings_.push_back(fmt::format(
                "team {} {}, so it is left alone; apply --adopt hands it over to {}", team,
                source.empty() ? "was made by hand" : "comes from " + source, manifest_.source));
        }
        return false;
    }

    const std::string& stored_name(const std::string& typed, bool lists_members) {
        const auto found = stored_names_.find(lower(typed));
        if (found == stored_names_.end())
            return stored_names_[lower(typed)] = lists_members ? typed : checks_.plain_team(typed);
        checks_.check_means(typed, found->second);
        return found->second;
    }

    /// Notes those that are unknown, so that one run names them all.
    void check_new_members(Names& members, const Names& known, const NameChecks::Check& check,
                           const std::string& place) {
        for (auto& name : members) {
            if (unknown_members_.size() == most_unknown_members) return;
            try {
                if (!contains(known, name)) name = check(name);
            } catch (const Error& error) {
                if (error.kind() != ErrorKind::bad_input) throw;
                unknown_members_.push_back(bad_input(place + ": " + error.what(), error.hint()));
            }
        }
        members = sorted_unique(std::move(members));
    }

    void refuse_unknown_members() const {
        if (unknown_members_.empty()) return;
        Names messages;
        for (const Error& each : unknown_members_) messages.emplace_back(each.what());
        if (messages.size() == most_unknown_members) messages.emplace_back("there may be more");
        throw bad_input(join(messages, "; "), unknown_members_.front().hint());
    }

    void put_team(const config::Manifest::TeamEntry& entry) {
        Team team = entry.settings;
        const std::string& name = stored_name(entry.name, team.lists_members());
        listed_.insert(name);
        if (!may_edit(name)) return;
        const Team old = state_.team(name);
        check_new_members(team.accounts, old.accounts, checks_.account, entry.place);
        check_new_members(team.groups, old.groups, checks_.group, entry.place);
        check_new_members(team.users, old.users, checks_.user, entry.place);
        check_new_members(team.leads, old.leads, checks_.user, entry.place);
        if (old.lists_members() && !team.lists_members()) checks_.plain_team(name);
        if (!manifest_.source.empty() && !team.node_access) team.node_access = old.node_access;
        if (!manifest_.source.empty() && team.leads.empty()) team.leads = old.leads;
        team.source = source_for(team.source);
        state_.teams[name] = std::move(team);
    }

    std::string lender_of(const ReservationEntry& entry) {
        return entry.loan_from.empty() ? "" : stored_name(entry.loan_from, false);
    }

    void wish_for(const ReservationEntry& entry) {
        if (entry.window.end <= now_) {
            warnings_.push_back(fmt::format("{}: this reservation of {} ended at {}", entry.place,
                                            entry.team, format_local(entry.window.end)));
            return;
        }
        const std::string& team = stored_name(entry.team, false);
        reserved_at_.emplace(team, entry.place);
        if (!may_edit(team)) return;
        Booking booking{.team = team,
                        .lend = entry.lend.value_or(true),
                        .reason = entry.reason,
                        .source = source_for(entry.source),
                        .flags = entry.flags.applied_to(),
                        .kind = entry.loan_from.empty() ? HoldingKind::own : HoldingKind::loan,
                        .lender = lender_of(entry)};
        const auto ask = rebooking_.ask({.taken_from = booking.lender, .series = entry.series});
        auto windows = entry.series ? entry.occurrences : std::vector{entry.window};
        subtract(windows, {0, now_});
        Names fresh;
        for (const auto& node : entry.nodes) {
            for (const Window& window : windows) {
                booking.window = window;
                add_wish(node, {booking, &entry, ask});
            }
            if (std::ranges::count(state_.bookings_of(node), team, &Booking::team) == 0)
                fresh.push_back(node);
        }
        checks_.check_new_nodes(state_, NodeSet(std::move(fresh)));
    }

    void add_wish(const std::string& node, Wish wish) {
        auto& wishes = wishes_[node];
        if (wishes.size() == config::max_reservations_of_a_node) {
            throw bad_input(node + " has over " + count_of(wishes.size(), "reservation"));
        }
        for (const auto& [other, entry, ask] : wishes) {
            if (other == wish.booking) return;
            if (!other.clashes_with(wish.booking)) continue;
            throw Error(
                other.team == wish.booking.team ? ErrorKind::bad_input : ErrorKind::conflict,
                fmt::format("{} is reserved for {} at the same time, at {}", node, other.team,
                            entry->place));
        }
        wishes.push_back(std::move(wish));
    }

    /// The wished booking, keeping what it can of the one that it replaces.
    Booking carry_over(const Wish& wish, const Booking& held) const {
        Booking booking = wish.booking;
        if (booking.window.start == now_ && held.window.start < now_) {
            booking.window.start = held.window.start;
        }
        const bool imported = !manifest_.source.empty();
        if (imported && !wish.entry->lend) booking.lend = held.lend;
        if (imported) booking.flags = wish.entry->flags.applied_to(held.flags);
        if (!held.flags.drain && !wish.entry->flags.drain) booking.flags.drain.reset();
        if (booking.reason != held.reason &&
            ((imported && booking.reason.empty()) ||
             booking.reason == config::reason_as_written(held.reason))) {
            booking.reason = held.reason;
        }
        return booking;
    }

    void take_from_stand_ins(const std::string& node, const Wish& wish,
                             std::vector<Booking>& stays) {
        const Window& window = wish.booking.window;
        for (std::size_t i = 0; i < stays.size(); ++i) {
            if (stays[i].kind != HoldingKind::stand_in || (stays[i].window & window).empty())
                continue;
            Booking held = stays[i];
            rebooking_.take(held.reservation, node, window);
            stays[i].window.end = window.start;
            held.window.start = window.end;
            stays.push_back(held);
        }
        std::erase_if(stays, [&](const Booking& held) { return held.window.from(now_).empty(); });
    }

    /// `stays` and `leaves` are the node's bookings that are kept and pruned; a wish takes the
    /// place of its team's in either.
    void grant(const std::string& node, const Wish& wish, std::vector<Booking>& stays,
               const std::vector<Booking>& leaves) {
        const auto in_the_way = [&](const Booking& held) {
            return held.clashes_with(wish.booking);
        };
        take_from_stand_ins(node, wish, stays);
        std::optional<Booking> replaced;
        for (const auto* list : {&leaves, &std::as_const(stays)}) {
            for (const auto& held : *list) {
                if (!in_the_way(held)) continue;
                if (held.team == wish.booking.team && may_take(held.source)) {
                    if (!replaced) replaced = held;
                } else if (list == &stays) {
                    if (held.team == wish.booking.team) return;  // the team has it, by hand
                    refuse_held(node, held);
                }
            }
        }
        for (const auto& held : stays) {
            if (in_the_way(held)) rebooking_.remove(node, held);
        }
        std::erase_if(stays, in_the_way);
        const Booking booking = replaced ? carry_over(wish, *replaced) : wish.booking;
        if (!replaced || booking.reason != replaced->reason) check_reason(booking.reason);
        rebooking_.grant(wish.ask, node, booking, replaced ? &*replaced : nullptr);
    }

    [[noreturn]] void refuse_held(const std::string& node, const Booking& held) const {
        throw Error(
            ErrorKind::conflict,
            fmt::format("{} is held by {}{} (change {}{})", node, held.team,
                        describe(held.window, now_), held.change,
                        held.reason.empty() ? "" : ", " + quote(held.reason)),
            fmt::format("Release it first: reservectl release {} {}{}", held.team, node,
                        speaks_for(held.source) && !options_.prune ? ", or add --prune" : ""));
    }

    bool is_pruned(const std::string& node, const Booking& held) const {
        if (!options_.prune || manifest_.contested.contains(node)) return false;
        if (left_alone_.contains(held.team) || held.kind == HoldingKind::stand_in) return false;
        // An import lists no loans, so it must not prune those that were made by hand.
        if (held.kind == HoldingKind::loan) return speaks_for(held.source);
        return speaks_for(held.source) || (listed_.contains(held.team) && may_take(held.source));
    }

    void put_reservations(const std::vector<ReservationEntry>& entries) {
        for (const auto& entry : entries) {
            at_place(entry.place, [&] { wish_for(entry); });
        }
        for (const auto& entry : state_.bookings) wishes_.try_emplace(entry.first);
        for (const auto& [name, wishes] : wishes_) {
            const std::string& node = name;
            std::vector<Booking> stays, leaves;
            for (const auto& held : state_.bookings_as_asked(node))
                (is_pruned(node, held) ? leaves : stays).push_back(held);
            for (const auto& held : leaves) rebooking_.remove(node, held);
            for (const auto& wish : wishes) {
                at_place(wish.entry->place, [&] { grant(node, wish, stays, leaves); });
            }
        }
        rebooking_.finish();
        make_lenders_whole(state_, keys_of(wishes_), now_);
    }

    void prune_teams() {
        std::erase_if(state_.teams, [&](const auto& entry) {
            const std::string& name = entry.first;
            if (listed_.contains(name) || !speaks_for(entry.second.source)) return false;
            if (const auto used = reserved_at_.find(name); used != reserved_at_.end()) {
                at_place(used->second, [&] { checks_.plain_team(name); });
                return true;
            }
            const NodeSet held = state_.nodes_of(name, {});
            if (held.empty()) return true;
            warnings_.push_back(
                fmt::format("team {} is not pruned, as it still has {}", name, held.brief()));
            return false;
        });
    }

    void warn_of_absent_sections() {
        const auto warn = [&](bool applies, const char* key) {
            if (!applies) return;
            warnings_.push_back(fmt::format(
                "the manifest has no \"{0}\", so none are pruned; \"{0}: []\" prunes them all",
                key));
        };
        warn(!manifest_.teams && !state_.teams.empty(), "teams");
        warn(!manifest_.reservations && !state_.bookings.empty(), "reservations");
        warn(!manifest_.nodes && !state_.settings.empty(), "nodes");
    }

    State& state_;
    const config::Manifest& manifest_;
    const ApplyOptions& options_;
    const NameChecks& checks_;
    Time now_;
    Rebooking rebooking_;
    std::map<std::string, std::string> stored_names_, reserved_at_;
    std::map<std::string, std::set<std::string>> sources_;  ///< of each team, before the change
    std::set<std::string> listed_, left_alone_;
    ByNode<std::vector<Wish>> wishes_;
    Names warnings_;
    std::vector<Error> unknown_members_;
};

}  // namespace

Names apply_manifest(State& state, const config::Manifest& manifest, const ApplyOptions& options,
                     const NameChecks& checks, Time now) {
    if (options.prune && !manifest.stops_short_at.empty()) {
        throw bad_input(
            manifest.stops_short_at + ": the last line has no end, so the file may be cut off",
            "If it is whole, end it with a line break. Or leave out --prune.");
    }
    return ManifestApplier(state, manifest, options, checks, now).run();
}

}  // namespace reserve::edits
