#pragma once

#include "edits/edit.hpp"
#include "site/catalog.hpp"

namespace reserve::edits {

/// What carrying out an edit has to tell, beyond the state that it leaves.
struct EditNotes {
    Names remarks, warnings;
    NodeSet claimed;  ///< nodes on which to look for other teams' running jobs, changed or not
    std::optional<NodeSet> picked;
    std::optional<Window> picked_window;
    bool is_already_so = true;  ///< whether that is why, if the edit changes nothing
};

/// One run of an edit on a state. It runs twice: for a preview, and on the latest state inside the
/// transaction. On an error the state is left half edited.
struct Editing {
    Site& site;
    const Catalog& catalog;
    const Edit& edit;
    const std::string& command;  ///< as the history will have it
    State& state;
    Time now;
    const Renames& renames;  ///< that the state has had already: see renames_asked
    EditNotes notes;

    NameChecks checks() const { return NameChecks::of(site, catalog); }
};

// edit_reservations.cpp
void carry_out(Editing& editing, const Reserve& action, std::optional<Pick> pick = {});
void carry_out(Editing& editing, const Loan& action);
void carry_out(Editing& editing, const Update& action);
void carry_out(Editing& editing, const ReleaseNodes& action);
void carry_out(Editing& editing, const ReleaseReservation& action);
// edit_teams.cpp
void carry_out(Editing& editing, const SetTeam& action);
void carry_out(Editing& editing, const AddMembers& action);
void carry_out(Editing& editing, const DropMembers& action);
void carry_out(Editing& editing, const RemoveTeam& action);
// renames.cpp
/// Those that the edit stands for: `team rename`, a manifest's renamed_from, or the undo of either.
/// They are made before the rest of the edit, and in the history too.
Renames renames_asked(const Site& site, const Catalog& catalog, const store::Store& store,
                      const Edit& edit, const State& state);
/// What a rename takes away or leaves behind, for people. `state` has had it.
Names remarks_on(const Rename& rename, const State& state);
void carry_out(Editing& editing, const RenameTeam& action);
// edit_nodes.cpp
void carry_out(Editing& editing, const SetWeight& action);
void carry_out(Editing& editing, const AddFeatures& action);
void carry_out(Editing& editing, const RemoveFeatures& action);
void carry_out(Editing& editing, const Retire& action);
// edit_substitutes.cpp
void carry_out(Editing& editing, const ReplaceNode& action);
void carry_out(Editing& editing, const ReplaceDownNodes& action);
// A file each.
void carry_out(Editing& editing, const PickNodes& action);
void carry_out(Editing& editing, const SetTeamNodes& action);
void carry_out(Editing& editing, const Undo& action);
void carry_out(Editing& editing, const Return& action);

inline void carry_out(Editing& editing, const Apply& action) {
    editing.notes.warnings = apply_manifest(editing.state, action.manifest, action.options,
                                            editing.checks(), editing.now);
}

}  // namespace reserve::edits
