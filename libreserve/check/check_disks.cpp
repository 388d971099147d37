#include <fmt/format.h>
#include <sys/statvfs.h>

#include "base/file_stamp.hpp"
#include "check/check.hpp"
#include "config/paths.hpp"

namespace reserve::check {
namespace {

/// What a user other than root may still write, in bytes; nothing where that cannot be seen.
std::optional<std::uint64_t> free_bytes_in(const std::string& folder) {
    struct statvfs disk {};
    if (statvfs(folder.c_str(), &disk) != 0 || disk.f_blocks == 0) return std::nullopt;
    const bool is_out_of_files = disk.f_files > 0 && disk.f_favail == 0;
    return is_out_of_files ? 0 : std::uint64_t{disk.f_bavail} * disk.f_frsize;
}

void check_free_space(const std::string& folder, std::uint64_t needed, std::string_view consequence,
                      Findings& findings) {
    const auto room = free_bytes_in(folder);
    if (!room || *room >= needed) return;
    findings.problem(
        "disk",
        fmt::format("the disk of {} {}, so {}", folder,
                    *room == 0 ? "is full" : fmt::format("has only {} KB left", *room >> 10U),
                    consequence),
        "Free some room there");
}

}  // namespace

void check_disks(Site& site, Findings& findings) {
    constexpr std::uint64_t least_room = 256 << 10;
    // A change is written to the journal first, so the largest needs as much room as the database
    // has.
    const std::string& database = site.policy().database;
    check_free_space(config::folder_of(database), least_room + FileStamp::of(database).size,
                     "changes to the reservations may fail", findings);
    if (site.controller_answers()) {
        check_free_space(site.controller().state_folder, least_room,
                         "slurmctld may fail to save jobs", findings);
    }
}

}  // namespace reserve::check
