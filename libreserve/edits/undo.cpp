#include "edits/undo.hpp"

#include <fmt/format.h>

#include "edits/editing.hpp"
#include "edits/reversal.hpp"

namespace reserve::edits {

namespace {

/// Tries, on a copy of the state, which later changes have to be undone to clear the way.
class UndoPlanner {
public:
    UndoPlanner(State state, const store::Store& store, ChangeId id, const NameChecks& checks,
                Time now)
        : state_(std::move(state)), checks_(checks) {
        // A change and its undo cancel out. Advising to undo the undo would go round in circles.
        for (auto& entry : store.history()) {
            if (entry.id <= id) continue;
            PastChange change(store.change(entry.id), now);
            const auto undone =
                std::find_if(later_.rbegin(), later_.rend(),
                             [&](const Later& each) { return change.is_inverse_of(each.change); });
            if (undone == later_.rend()) {
                later_.push_back({std::move(entry), std::move(change)});
            } else {
                later_.erase(std::next(undone).base());
            }
        }
    }

    /// Returns whether the change could be undone after those of steps().
    bool clear_and_undo(ChangeId id, const PastChange& change) {
        constexpr int most_undos_to_try = 100;
        try {
            while (const auto piece = change.reverse(state_, checks_)) {
                const auto blocker =
                    std::find_if(later_.rbegin(), later_.rend(), [&](const Later& each) {
                        return each.entry.id > id && !each.tried &&
                               each.change.stands_on(change, *piece);
                    });
                if (blocker == later_.rend() || ++tries_ > most_undos_to_try) return false;
                blocker->tried = true;
                if (culprit_ == nullptr) culprit_ = &blocker->entry;
                if (clear_and_undo(blocker->entry.id, blocker->change))
                    steps_.push_back(blocker->entry.id);
            }
            return true;
        } catch (const Error& error) {
            if (error.kind() != ErrorKind::bad_input) throw;
            return false;
        }
    }

    const std::vector<ChangeId>& steps() const { return steps_; }
    /// The last change to the first piece that was in the way; null if there is none.
    const store::HistoryEntry* culprit() const { return culprit_; }

private:
    struct Later {
        store::HistoryEntry entry;
        PastChange change;
        bool tried = false;
    };

    State state_;
    const NameChecks& checks_;
    std::vector<Later> later_;
    std::vector<ChangeId> steps_;
    const store::HistoryEntry* culprit_ = nullptr;
    int tries_ = 0;
};

std::string advice_to_undo(const std::vector<ChangeId>& steps) {
    Names ids, commands;
    for (const ChangeId id : steps) {
        ids.push_back(std::to_string(id));
        commands.push_back("reservectl undo " + ids.back());
    }
    return fmt::format("Undo {} first: {}",
                       steps.size() == 1 ? "that one" : join(ids, " and then "),
                       join(commands, " && "));
}

}  // namespace

bool undo_change(State& state, const store::Store& store, ChangeId id, const NameChecks& checks,
                 Time now, const Renames& renames) {
    const auto entry = store.history_entry(id);
    if (!entry)
        throw bad_input(fmt::format("there is no change {}", id), "List them: reservectl history");
    ChangeSet rows = store.change(id);
    for (const Rename& each : renames) {
        rename_in_rows(rows.removed, each);
        rename_in_rows(rows.added, each);
    }
    if (rows.empty() && store.renames_in(id).empty()) {
        throw bad_input(fmt::format("change {} ({}) is not an edit, so it cannot be undone", id,
                                    quote(entry->command)));
    }
    const PastChange change(std::move(rows), now);
    const auto obstacle = change.reverse(state, checks);
    if (!obstacle) return !change.is_over() || !store.renames_in(id).empty();

    UndoPlanner planner(state, store, id, checks, now);
    const bool possible = planner.clear_and_undo(id, change);
    const std::string what = (obstacle->kind == Piece::Kind::team ? "team " : "") + obstacle->name;
    const store::HistoryEntry* later = planner.culprit();
    throw Error(
        ErrorKind::conflict,
        later == nullptr
            ? fmt::format("cannot undo change {}: {} has changed since", id, what)
            : fmt::format("cannot undo change {}: change {} ({}, by {} at {}) has touched {} since",
                          id, later->id, quote(later->command), printable(later->user),
                          format_local(later->time), what),
        possible ? advice_to_undo(planner.steps())
                 : "No series of undos was found that clears the way. Make the change that you "
                   "want directly.");
}

void carry_out(Editing& editing, const Undo& action) {
    if (undo_change(editing.state, editing.site.open_store(store::Connection::Use::read),
                    action.change, editing.checks(), editing.now, editing.renames))
        return;
    editing.notes.remarks = {
        fmt::format("The time that change {} was about has passed, so nothing is left to undo.",
                    action.change)};
    editing.notes.is_already_so = false;
}

void carry_out(Editing& editing, const Return& action) {
    State& state = editing.state;
    rebook(state, ChangeSet::between(state, action.saved), editing.now);
    state.teams = action.saved.teams;
    state.settings = action.saved.settings;
}

}  // namespace reserve::edits
