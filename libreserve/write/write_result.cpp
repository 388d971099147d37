#include <fmt/format.h>

#include "write/write.hpp"

namespace reserve::write {

std::string WriteResult::Weights::line() const {
    return was == is
               ? fmt::format("{}: Slurm has weight {}, as before", nodes.brief(), is)
               : fmt::format("{}: Slurm had weight {}, and now has {}", nodes.brief(), was, is);
}

std::vector<ReservationId> WriteResult::new_reservations() const {
    std::vector<ReservationId> ids;
    for (const auto& entry : change.added.reservations) {
        if (!change.removed.reservations.contains(entry.first)) ids.push_back(entry.first);
    }
    return ids;
}

output::Json::Object WriteResult::json() const {
    // A dry run's ids may yet go to someone else.
    const auto made = dry_run ? std::vector<ReservationId>{} : new_reservations();
    output::Json::Object fields{
        {"changed", !change.empty() || id != 0},
        {"change", id != 0 ? output::Json(id) : output::Json()},
        {"dry_run", dry_run},
        {"in_step", in_step},
        {"changes", changes},
        {"impact", impact.json()},
        {"warnings", warnings},
        {"new_reservations", output::Json::Array(made.begin(), made.end())}};
    if (picked) fields.emplace_back("nodes", picked->str());
    if (picked_window) {
        fields.emplace_back("start", output::Json::time(picked_window->start));
        fields.emplace_back("end", output::Json::time(picked_window->end));
    }
    if (!weights) return fields;
    output::Json::Array rows;
    for (const auto& [nodes, was, is] : *weights)
        rows.emplace_back(output::Json::Object{{"nodes", nodes.str()}, {"old", was}, {"new", is}});
    fields.emplace_back("weights", std::move(rows));
    return fields;
}

}  // namespace reserve::write
