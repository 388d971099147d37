#include "simulation/oracle.hpp"

#include "simulation/people.hpp"

namespace reserve::sim {

void Oracle::observe(const std::string& database, const Setup& setup, Time now) {
    const store::Connection connection(database, store::Connection::Use::read);
    Era era{now, setup};
    const char* bookings =
        connection.integer("PRAGMA user_version") < 3
            ? "SELECT node, team, starts, ends, lend, 0, 0, 0, 0, '', '' FROM bookings"
            : "SELECT node, b.team, b.starts, b.ends, b.lend, b.marks & 1, b.marks & 4 AND "
              "(repeats "
              "!= 'never' OR r.starts = b.starts), b.marks & 8, b.marks & 48, stands_in_for, "
              "CASE WHEN b.marks & 16 THEN taken_from ELSE '' END FROM "
              "bookings b JOIN reservations r ON r.id = reservation";
    for (auto rows = connection.prepare(bookings); rows.next();) {
        era.bookings.push_back({rows.text(0), rows.text(1), rows.integer(2),
                                rows.optional_integer(3).value_or(forever), rows.integer(4) != 0,
                                rows.integer(5) != 0, rows.integer(6) != 0, rows.integer(7) != 0,
                                rows.integer(8) == 0, rows.text(9), rows.text(10)});
    }
    for (auto rows =
             connection.prepare("SELECT name, accounts, groups, users, overflow FROM teams");
         rows.next();)
        era.teams[rows.text(0)] = {split(rows.text(1), "\n"), split(rows.text(2), "\n"),
                                   split(rows.text(3), "\n"), rows.integer(4) != 0};
    eras_.push_back(std::move(era));
}

std::size_t Oracle::era_at(Time moment) const {
    std::size_t first = era();
    while (first > 0 && eras_[first].since >= moment) --first;
    return first;
}

bool Oracle::Era::is_in(const std::string& team, const Job& job) const {
    const Person& owner = person(job.uid);
    Members members = teams.contains(team) ? teams.at(team) : Members{};
    if (members.accounts.size() + members.groups.size() + members.users.size() == 0)
        (setup.accounting ? members.accounts : members.groups) = {team};
    return contains(members.users, owner.user.name) || contains(members.accounts, job.account) ||
           (job.account == "lab" && contains(members.accounts, "vision")) ||
           std::ranges::any_of(owner.groups,
                               [&](const auto& group) { return contains(members.groups, group); });
}

const Oracle::Row* Oracle::Era::row_of(const std::string& node, Time moment) const {
    for (const Row& row : bookings) {
        if (row.is_on(moment) && row.node == node && node != setup.always_shared) return &row;
    }
    return nullptr;
}

bool Oracle::Era::allows(const JobRecord& record, const Slurm& slurm, const std::string& node,
                         Time moment) const {
    const Job& job = record.job;
    if (node == record.asked.exclude ||
        !contains(slurm.nodes.find(node)->traits.partitions, job.needs.partitions.front()))
        return false;
    bool holds_nodes = false, has_own = false, owner_overflows = false, holder_overflows = false;
    const auto overflow_of = [&](const std::string& team) {
        return teams.contains(team) && teams.at(team).overflow;
    };
    for (const Row& row : bookings) {
        if (!row.is_on(moment) || row.node == setup.always_shared) continue;
        const auto gives_it_back = [&](const Row& later) {
            return later.node == row.node && later.team == row.lender && later.is_own &&
                   later.starts > moment;
        };
        const std::string owner = row.is_own                                     ? row.team
                                  : std::ranges::any_of(bookings, gives_it_back) ? row.lender
                                                                                 : "";
        if (!owner.empty() && is_in(owner, job)) {
            holds_nodes = has_own = true;
            owner_overflows |= overflow_of(owner);
        }
        if (!is_in(row.team, job)) continue;
        holds_nodes = true;
        holder_overflows |= overflow_of(row.team);
    }
    const bool overflows = has_own ? owner_overflows : holder_overflows;
    const bool scavenges = job.needs.partitions.front() == "scavenger";
    if (!holds_nodes && !scavenges && setup.deny) return false;
    if (const Row* row = row_of(node, moment))
        return is_in(row->team, job) || (scavenges && row->lend);
    return node == setup.always_shared || (!has_own && !setup.deny) || overflows || scavenges;
}

NodeSet Oracle::allowed(const JobRecord& record, const Slurm& slurm, Time now) const {
    Names names = slurm.nodes.names.names();
    std::erase_if(names,
                  [&](const auto& node) { return !eras_.back().allows(record, slurm, node, now); });
    return NodeSet(names);
}

bool Oracle::was_allowed(const JobRecord& record, const Slurm& slurm, std::size_t era, Time first,
                         Time now) const {
    const NodeSet given = NodeSet::parse(record.job.nodes);
    for (; era < eras_.size(); ++era) {
        const Time last = era + 1 < eras_.size() ? eras_[era + 1].since : now;
        for (Time moment = std::max(first, eras_[era].since); moment <= last; ++moment) {
            if (std::ranges::all_of(given, [&](const auto& node) {
                    return eras_[era].allows(record, slurm, node, moment);
                }))
                return true;
        }
    }
    return false;
}

std::string Oracle::holder(const std::string& node, Time now) const {
    const Row* row = eras_.back().row_of(node, now);
    return row == nullptr ? "" : row->team;
}

Time Oracle::next_boundary(Time moment) const {
    Time next = forever;
    for (const Row& row : eras_.back().bookings) {
        for (const Time each : {row.starts, row.ends})
            next = each > moment ? std::min(next, each) : next;
    }
    return next;
}

Time Oracle::next_drain(Time moment) const {
    Time next = forever;
    for (const Row& row : eras_.back().bookings) {
        if (row.drains && row.starts - drain_ahead > moment)
            next = std::min(next, row.starts - drain_ahead);
    }
    return next;
}

Time Oracle::drains_for(const std::string& node, Time now) const {
    Time first = forever;
    for (const Row& row : eras_.back().bookings) {
        if (row.node == node && row.drains && row.starts > now && row.starts - drain_ahead <= now &&
            holder(node, row.starts) == row.team && holder(node, row.starts - 1) != row.team &&
            holder(node, now) != row.team)
            first = std::min(first, row.starts);
    }
    return first;
}

bool Oracle::requeued_at(const std::string& node, Time moment) const {
    const Row* row = eras_.back().row_of(node, moment);
    return row != nullptr && row->requeues && row->starts == moment &&
           holder(node, moment - 1) != row->team;
}

bool Oracle::is_booked(const std::string& node, Time now) const {
    return std::ranges::any_of(eras_.back().bookings,
                               [&](const Row& row) { return row.node == node && row.ends > now; });
}

std::map<std::string, std::string> Oracle::stand_ins(Time now) const {
    std::map<std::string, std::string> found;
    for (const Row& row : eras_.back().bookings) {
        if (row.is_on(now) && !row.stands_in_for.empty()) found[row.node] = row.stands_in_for;
    }
    return found;
}

bool Oracle::could_have_stand_in(const std::string& node, const Slurm& slurm, Time now) const {
    const Era& era = eras_.back();
    const Row* failed = era.row_of(node, now);
    const auto standing = stand_ins(now);
    if (failed == nullptr || !failed->replaces_down ||
        std::ranges::any_of(standing, [&](const auto& entry) { return entry.second == node; }))
        return false;
    std::size_t pool = standing.size();
    bool one_would_do = false;
    for (const Node& other : slurm.nodes.visible) {
        if (!other.in_service || other.name == era.setup.always_shared ||
            era.row_of(other.name, now) != nullptr)
            continue;
        ++pool;
        const auto is_soon = [&](const Row& row) {
            return row.node == other.name && row.ends > now && row.starts < now + 3600;
        };
        one_would_do |=
            other.traits.partitions.size() >= slurm.nodes.find(node)->traits.partitions.size() &&
            std::ranges::none_of(era.bookings, is_soon);
    }
    return one_would_do && pool >= 2 && standing.size() < std::max<std::size_t>(1, pool / 4);
}

}  // namespace reserve::sim
