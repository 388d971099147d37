#pragma once

#include "ops/site/catalog.hpp"
#include "ops/write/edit.hpp"

namespace reserve {

/// What carrying out an edit has to tell, beyond the state that it leaves.
struct EditNotes {
    Names remarks, warnings;
    NodeSet claimed;  ///< nodes on which to look for other teams' running jobs, changed or not
    std::optional<NodeSet> picked;
    std::optional<Window> picked_window;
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
    EditNotes notes;

    NameChecks checks() const { return NameChecks::of(site, catalog); }
};

// edit_reservations.cpp
void carry_out(Editing& editing, const edits::Reserve& action, std::optional<Pick> pick = {});
void carry_out(Editing& editing, const edits::Loan& action);
void carry_out(Editing& editing, const edits::Update& action);
void carry_out(Editing& editing, const edits::ReleaseNodes& action);
void carry_out(Editing& editing, const edits::ReleaseReservation& action);
// edit_teams.cpp
void carry_out(Editing& editing, const edits::SetTeam& action);
void carry_out(Editing& editing, const edits::AddMembers& action);
void carry_out(Editing& editing, const edits::DropMembers& action);
void carry_out(Editing& editing, const edits::RemoveTeam& action);
// edit_nodes.cpp
void carry_out(Editing& editing, const edits::SetWeight& action);
void carry_out(Editing& editing, const edits::AddFeatures& action);
void carry_out(Editing& editing, const edits::RemoveFeatures& action);
void carry_out(Editing& editing, const edits::Retire& action);
// edit_substitutes.cpp
void carry_out(Editing& editing, const edits::ReplaceNode& action);
void carry_out(Editing& editing, const edits::MendStandIns& action);
// A file each.
void carry_out(Editing& editing, const edits::PickNodes& action);
void carry_out(Editing& editing, const edits::SetTeamNodes& action);
void carry_out(Editing& editing, const edits::Undo& action);
void carry_out(Editing& editing, const edits::Return& action);

inline void carry_out(Editing& editing, const edits::Apply& action) {
    editing.notes.warnings = apply_manifest(editing.state, action.manifest, action.options,
                                            editing.checks(), editing.now);
}

}  // namespace reserve
