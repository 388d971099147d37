#pragma once

#include "edits/edit.hpp"

/// Reading an edit of reservations from a command's options or a request's fields, so that both
/// mean the same and are refused alike. Everything here throws bad_input.
namespace reserve::edits {

/// What was given, under the API's names: "team", "nodes", "gpu_type".
struct Asked {
    std::map<std::string, std::string> texts;
    std::map<std::string, bool> flags;
    /// A name as its user writes it, such as --gpu-type.
    std::function<std::string(const std::string&)> spelled = [](const auto& name) { return name; };

    bool has(const std::string& name) const { return texts.contains(name) || flag(name) == true; }
    std::optional<std::string> text(const std::string& name) const;
    std::optional<bool> flag(const std::string& name) const;
    const std::string& required(const std::string& name) const;
};

Edit reserve_edit(const Asked& asked, Time now);
Edit loan_edit(const Asked& asked, Time now);
Edit update_edit(const Asked& asked, Time now);
Edit release_by_id_edit(const Asked& asked, Time now);
Edit replace_edit(const Asked& asked);

bool requeues_intruders(const std::optional<std::string>& running);

/// Nothing for "default".
std::optional<NodeAccess> parse_team_access(const std::string& word);

}  // namespace reserve::edits
