#pragma once

#include "edits/edit.hpp"

namespace reserve::web {

struct WriteRequest {
    edits::Edit edit;
    std::string command;  ///< for the history
    bool dry_run = false;
};

/// The API's writes. Each reads the name in the path and the body, and throws bad_input.
WriteRequest read_set_nodes(const std::string& team, const std::string& text);
WriteRequest read_clear_nodes(const std::string& team, const std::string& text);
WriteRequest read_set_team(const std::string& team, const std::string& text);
WriteRequest read_remove_team(const std::string& team, const std::string& text);
WriteRequest read_add_members(const std::string& team, const std::string& text);
WriteRequest read_drop_members(const std::string& team, const std::string& text);
WriteRequest read_reserve(const std::string& name, const std::string& text);
WriteRequest read_loan(const std::string& name, const std::string& text);
WriteRequest read_replace(const std::string& node, const std::string& text);
WriteRequest read_update(const std::string& id, const std::string& text);
WriteRequest read_release(const std::string& id, const std::string& text);
WriteRequest read_undo(const std::string& change, const std::string& text);

}  // namespace reserve::web
