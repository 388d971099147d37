#include <fmt/format.h>

#include "output/json.hpp"
#include "write/write.hpp"

namespace reserve::write {

using output::Json;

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

Json WriteResult::json() const {
    // A dry run's ids may yet go to someone else.
    const auto made = dry_run ? std::vector<ReservationId>{} : new_reservations();
    Json fields{{"changed", !change.empty() || id != 0},
                {"change", id != 0 ? Json(id) : Json()},
                {"dry_run", dry_run},
                {"in_step", in_step},
                {"changes", changes},
                {"impact", impact.json()},
                {"warnings", warnings},
                {"new_reservations", made}};
    if (picked) fields["nodes"] = picked->str();
    if (picked_window) {
        fields["start"] = output::time_or_null(picked_window->start);
        fields["end"] = output::time_or_null(picked_window->end);
    }
    if (!weights) return fields;
    Json::array_t rows;
    for (const auto& [nodes, was, is] : *weights)
        rows.push_back({{"nodes", nodes.str()}, {"old", was}, {"new", is}});
    fields["weights"] = std::move(rows);
    return fields;
}

}  // namespace reserve::write
