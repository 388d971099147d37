#pragma once

#include <functional>

#include "model/change_set.hpp"
#include "model/event.hpp"
#include "model/inventory.hpp"
#include "model/layout.hpp"
#include "model/monitor_state.hpp"
#include "model/rename.hpp"
#include "store/sqlite.hpp"

namespace reserve::store {

/// Who made a change, when, with which command and why.
struct HistoryEntry {
    /// A lead's `via` is this, and then the teams for which they acted.
    static constexpr std::string_view by_lead = "lead of ";

    ChangeId id = 0;
    Time time = 0;
    std::string user;
    std::string via;  ///< how they got the right, such as "sudo"; else empty
    std::string command, reason;

    bool is_by_lead() const { return via.starts_with(by_lead); }
    bool operator==(const HistoryEntry&) const = default;
};

/// The teams and nodes that a history entry concerns.
struct Subject {
    Names teams;
    NodeSet nodes;
};

/// What sync has put on a node, so that it can take it off again.
struct NodeMark {
    std::optional<std::uint32_t> original_weight;  ///< set while the weight is ours
    Names features;

    bool operator==(const NodeMark&) const = default;
};

using NodeMarks = ByNode<NodeMark>;

struct EventFilter {
    std::int64_t after = 0;  ///< an id
    Time since = 0;
    std::string team;            ///< in any letter case; empty for all
    std::int64_t first = -1;     ///< only so many; -1 for all
    std::optional<Names> among;  ///< only these teams', as they are stored
    bool from_the_end = false;   ///< the last so many, in place of the first
};

/// The database. Every method is one transaction, and throws Error.
class Store {
public:
    /// A writer migrates a file of an older format. A reader leaves it as it is, and reads a copy
    /// in memory that has gone through the same migrations.
    Store(const std::string& path, Connection::Use use,
          int patience_ms = Connection::usual_patience_ms);

    /// Always of the latest format.
    const Connection& connection() const;
    /// As it is on disk.
    const Connection& file() const { return file_; }
    /// Whether it had an older format when someone other than the watcher last made a change.
    bool is_newly_migrated() const;

    /// May include bookings that have ended.
    State state() const;
    /// Differs after each change of the state.
    std::int64_t state_revision() const;
    /// For a Snapshot alone. It has only the bookings of these nodes, and of the nodes that these
    /// teams (in any letter case) have reserved.
    State part_of_state(const NodeSet& nodes, const Names& teams) const;

    struct Commit {
        HistoryEntry entry;  ///< id 0 if nothing changed
        State before, after;
    };
    using Editor = std::function<void(State&, Time now)>;

    /// Runs `edit` on the latest state while no one else can write, and saves the difference with a
    /// history row. The clock is read once the lock is ours, so history is in order of time. What
    /// has ended by then moves into the history. The renames come first, so the edit and
    /// Commit::before have the new names.
    Commit commit(HistoryEntry entry, const Editor& edit, const std::function<Time()>& clock,
                  const Renames& renames = {});
    /// Throws a conflict if the history has another team of the new name. Their pasts would become
    /// one, which no undo could part again.
    void check_name_is_new(const Rename& rename) const;
    /// They have only their names.
    Renames renames_in(ChangeId id) const;
    bool was_renamed(const std::string& from, const std::string& to) const;

    /// Whether a change that was made while the clock was ahead took something for ended that is
    /// not.
    bool has_expired_too_much(Time now) const;
    /// Brings that back, as a change of its own.
    Commit restore_unexpired(HistoryEntry entry, const std::function<Time()>& clock);

    /// What a change did to a stand-in for one node.
    struct StandInChange {
        ChangeId change = 0;
        bool by_lead = false;
        std::string team, node;
        Time old_end = 0, new_end = 0;  ///< 0 where there was none
    };
    /// Oldest first.
    std::vector<StandInChange> stand_in_changes(const std::string& failed_node, Time since) const;

    /// Changes from `since` on, oldest first.
    std::vector<HistoryEntry> history(Time since = 0) const;
    std::optional<HistoryEntry> history_entry(ChangeId id) const;
    ChangeSet change(ChangeId id) const;
    /// What had ended by the time of a change, and left the state with it.
    State expired_in(ChangeId id) const;

    /// 0 if there is none.
    ChangeId last_change() const;
    /// A history row for something that is not an edit, such as replacing the file.
    ChangeId record(const HistoryEntry& entry, const std::optional<Subject>& subject = {});
    /// As given to `record`; empty for any other row.
    Subject recorded_subject(ChangeId id) const;

    /// Only the latest max_events are kept, but the totals count all.
    static constexpr std::int64_t max_events = 100'000;
    void add_event(const Event& event);
    /// Oldest first.
    Events events(const EventFilter& filter = {}) const;
    std::int64_t event_total(EventKind kind) const;

    MonitorState monitor_state() const;
    ByNode<Outage> outages() const;
    /// With the events that it has given rise to.
    void save_monitor_state(const MonitorState& monitor_state, const Events& events);

    /// Queues the events since the last call for the notify command; the first call queues none.
    void queue_deliveries();
    /// Drops the queue, and makes the next call of queue_deliveries the first.
    void stop_deliveries();
    /// Up to `most` of those that are due by then, the least tried and then the oldest first.
    std::vector<Delivery> deliveries(Time due_by, std::int64_t most) const;
    void postpone_delivery(const Delivery& delivery);
    void finish_delivery(std::int64_t event);

    // What sync saw in Slurm and did to it; not part of the history.
    Inventory seen_nodes() const;
    Names seen_accounts() const;
    /// Each QOS for own nodes that a job may have from us, even if no team has it any more.
    Names given_qos() const;
    void save_given_qos(const Names& names);
    NodeMarks marks() const;
    Layout layout() const;
    std::int64_t layout_revision() const;  ///< differs after each save that changed the layout
    void save_layout(const Layout& layout);
    void save_seen_nodes(const Inventory& inventory);
    void save_seen_accounts(const Names& accounts);
    void save_marks(const NodeMarks& marks);

private:
    void write(const std::function<void()>& body);
    Commit save(HistoryEntry entry, const Editor& edit);
    void rename_everywhere(const Rename& rename);
    void record_renames(ChangeId id, const Renames& renames);
    ChangeId insert_entry(const HistoryEntry& entry);
    void insert_event(const Event& event);

    Connection file_;
    std::optional<Connection> copy_;  ///< a reader's, if the file had an older format when opened
    mutable std::optional<std::int64_t> copied_version_;
};

}  // namespace reserve::store
