#pragma once

#include <slurm/slurm.h>

#include <vector>

namespace reserve::slurm {

/// What one of Slurm's lists holds. Its type differs between releases.
template <class Record, class List>
std::vector<const Record*> records_in(List list) {
    std::vector<const Record*> records;
    if (list == nullptr) return records;
    records.reserve(slurm_list_count(list));
    auto* iterator = slurm_list_iterator_create(list);
    while (const void* record = slurm_list_next(iterator)) {
        records.push_back(static_cast<const Record*>(record));
    }
    slurm_list_iterator_destroy(iterator);
    return records;
}

}  // namespace reserve::slurm
