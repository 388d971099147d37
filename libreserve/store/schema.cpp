#include "store/schema.hpp"

#include <fmt/format.h>
#include <sys/vfs.h>

#include <algorithm>
#include <array>

#include "base/error.hpp"
#include "base/text.hpp"

namespace reserve::store {

int format_of(const Connection& connection) {
    // One statement, so that another process's migration cannot come between the three values.
    Statement facts = connection.prepare(
        "SELECT *, (SELECT count(*) FROM sqlite_master) "
        "FROM pragma_user_version, pragma_application_id");
    facts.next();
    const auto version = facts.integer(0);
    if (version == 0 && facts.integer(2) == 0) return 0;
    if (facts.integer(1) != application_id || version < 1) {
        throw failure(printable(connection.path()) + " is not a reservectl database");
    }
    if (version > latest_format) {
        throw failure(fmt::format("the database {} has format {}, newer than this release's {}",
                                  printable(connection.path()), version, latest_format),
                      "Upgrade reservectl and its plugin on this machine.");
    }
    return static_cast<int>(version);
}

bool is_network_file_system(std::uint32_t type) {
    constexpr std::array<std::uint32_t, 16> types{
        0x6969,      // NFS
        0x0bd00bd0,  // Lustre
        0x47504653,  // GPFS
        0x19830326,  // BeeGFS
        0x00c36400,  // Ceph
        0x65735546,  // FUSE: GlusterFS, sshfs and others
        0xff534d42,  // CIFS
        0xfe534d42,  // SMB2
        0x517b,      // SMB
        0x01161970,  // GFS2
        0x7461636f,  // OCFS2
        0xaad7aaea,  // PanFS
        0x5346414f,  // AFS
        0x01021997,  // 9P
        0x18031977,  // WekaFS
        0x20030528,  // OrangeFS
    };
    return std::ranges::find(types, type) != types.end();
}

void choose_journal(const Connection& connection) {
    struct statfs info {};
    const bool local = statfs(connection.path().c_str(), &info) == 0 &&
                       !is_network_file_system(static_cast<std::uint32_t>(info.f_type));
    connection.execute(local ? "PRAGMA journal_mode = WAL" : "PRAGMA journal_mode = DELETE");
}

}  // namespace reserve::store
