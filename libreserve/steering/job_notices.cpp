#include "steering/job_notices.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>

#include <random>
#include <span>

namespace reserve::steering {
namespace {

/// A datagram is 32-bit words: this, its number, and then a kind and an id for each notice. The
/// first word changes with the format, since the watcher may be newer than the plugin.
constexpr std::uint32_t notice_format = 0x52455301;
enum NoticeKind : std::uint32_t { submitter, edited, started_or_ended };

std::optional<sockaddr_un> socket_address(const std::string& database) {
    const std::string path = database + "-notices";
    sockaddr_un address{.sun_family = AF_UNIX};
    if (path.size() >= sizeof address.sun_path) return std::nullopt;
    path.copy(address.sun_path, path.size());
    return address;
}

Descriptor new_datagram_socket() {
    return Descriptor(socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
}

class SocketReceiver : public NoticeReceiver {
public:
    explicit SocketReceiver(Descriptor socket) : socket_(std::move(socket)) {}

    std::optional<JobNotices> receive() override {
        std::optional<JobNotices> all;
        for (ssize_t bytes = 0; (bytes = recv(socket_.get(), words_.data(),
                                              std::span(words_).size_bytes(), 0)) >= 0;) {
            const std::span words(words_.data(), bytes / sizeof(std::uint32_t));
            if (words.size() < 2 || words[0] != notice_format) continue;
            JobNotices& notices = all ? *all : all.emplace();
            notices.has_gap |= std::exchange(next_number_, words[1] + 1) != words[1];
            for (std::size_t i = 2; i + 1 < words.size(); i += 2) {
                (words[i] == submitter ? notices.submitters
                 : words[i] == edited  ? notices.edited
                                       : notices.started_or_ended)
                    .insert(words[i + 1]);
            }
        }
        return all;
    }

    void wait(std::chrono::milliseconds most) override {
        pollfd socket{.fd = socket_.get(), .events = POLLIN};
        poll(&socket, 1, static_cast<int>(most.count()));
    }

private:
    Descriptor socket_;
    std::vector<std::uint32_t> words_ =
        std::vector<std::uint32_t>(2 + 2 * NoticeSender::most_notices);
    std::optional<std::uint32_t> next_number_;
};

}  // namespace

void JobNotices::add(JobNotices more) {
    submitters.merge(more.submitters);
    edited.merge(more.edited);
    started_or_ended.merge(more.started_or_ended);
    has_gap |= more.has_gap;
}

// The numbers begin anywhere, so that a restart of slurmctld shows as a gap.
NoticeSender::NoticeSender() : number_(std::random_device()()) {}

bool NoticeSender::send(const std::string& database, const JobNotices& notices) {
    const auto address = socket_address(database);
    if (!socket_) socket_ = new_datagram_socket();
    const bool has_gap = notices.has_gap || notices.size() > most_notices;
    if (has_gap) ++number_;
    std::vector<std::uint32_t> words{notice_format, number_};
    for (const auto& [kind, ids] : {std::pair{submitter, &notices.submitters},
                                    {edited, &notices.edited},
                                    {started_or_ended, &notices.started_or_ended}}) {
        if (has_gap) break;
        for (const auto id : *ids) words.insert(words.end(), {kind, id});
    }
    if (address &&
        sendto(socket_.get(), words.data(), std::span(words).size_bytes(), MSG_NOSIGNAL,
               reinterpret_cast<const sockaddr*>(&*address), sizeof *address) < 0 &&
        errno == EAGAIN) {
        return false;
    }
    ++number_;
    return true;
}

std::unique_ptr<NoticeReceiver> receive_notices(const std::string& database) {
    const auto address = socket_address(database);
    struct stat owner {};
    if (!address || stat(database.c_str(), &owner) != 0) return nullptr;
    Descriptor socket = new_datagram_socket();
    unlink(address->sun_path);
    // The file takes the socket's mode. Only SlurmUser, who owns the database, may send.
    if (fchmod(socket.get(), 0600) != 0 ||
        bind(socket.get(), reinterpret_cast<const sockaddr*>(&*address), sizeof *address) != 0 ||
        (geteuid() == 0 && lchown(address->sun_path, owner.st_uid, owner.st_gid) != 0)) {
        return nullptr;
    }
    return std::make_unique<SocketReceiver>(std::move(socket));
}

}  // namespace reserve::steering
