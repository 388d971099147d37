// This runs after a fork in a program with threads, so it keeps to the C library, whose locks fork
// sets right, and it never returns into that program's code.
#include "base/process_keeper.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "base/descriptor.hpp"

namespace reserve::inline base {
namespace {

/// Calls `visit` with each number in a folder of /proc, and with the folder's own descriptor.
template <class Visit>
void for_each_number_in(const char* path, const Visit& visit) {
    DIR* folder = opendir(path);
    if (folder == nullptr) return;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): a forked process has one thread
    while (const dirent* entry = readdir(folder)) {
        const auto number = static_cast<int>(std::strtol(entry->d_name, nullptr, 10));
        if (number > 0) visit(number, dirfd(folder));
    }
    closedir(folder);
}

pid_t parent_of_process(pid_t pid) {
    std::array<char, 256> text{};
    if (std::snprintf(text.data(), text.size(), "/proc/%d/stat", pid) < 0) return 0;
    const Descriptor file(open(text.data(), O_RDONLY | O_CLOEXEC));
    text.fill('\0');
    if (read(file.get(), text.data(), text.size() - 1) <= 0) return 0;
    // "PID (NAME) S PARENT", and the name may have brackets too.
    const char* name_end = std::strrchr(text.data(), ')');
    return name_end == nullptr ? 0 : static_cast<pid_t>(std::strtol(name_end + 3, nullptr, 10));
}

class ProcessKeeper {
public:
    explicit ProcessKeeper(const KeepersOrders& orders) : orders_(orders) {}

    void run() {
        leave_the_owner();
        const int error = start();
        report(error);
        if (error != 0) return;
        if (!wait_for_all()) kill_all();
        while (copy_some_output()) {
        }
    }

private:
    void leave_the_owner() const {
        // What stops the owner, such as Ctrl-C, must leave the keeper to clean up.
        sigset_t all;
        sigfillset(&all);
        pthread_sigmask(SIG_SETMASK, &all, nullptr);
        (void)std::signal(SIGCHLD, SIG_DFL);
        setpgid(0, 0);
        // Closes what it inherited. Else it would keep the owner's file locks, and other keepers'
        // sockets, open.
        for_each_number_in("/proc/self/fd", [&](int each, int folder) {
            if (each > STDERR_FILENO && each != folder && each != orders_.input &&
                each != orders_.output && each != orders_.line)
                close(each);
        });
    }

    /// Returns an errno, or 0.
    int start() {
        sigset_t signals;
        sigemptyset(&signals);
        sigaddset(&signals, SIGCHLD);
        ends_ = Descriptor(signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK));
        std::array<int, 2> pipe{};
        if (!ends_ || prctl(PR_SET_CHILD_SUBREAPER, 1) != 0 || pipe2(pipe.data(), O_CLOEXEC) != 0)
            return errno;
        printed_ = Descriptor(pipe[0]);
        const Descriptor far_end(pipe[1]);
        fcntl(printed_.get(), F_SETFL, O_NONBLOCK);

        posix_spawn_file_actions_t actions;
        posix_spawn_file_actions_init(&actions);
        posix_spawn_file_actions_adddup2(&actions, orders_.input, STDIN_FILENO);
        posix_spawn_file_actions_adddup2(&actions, far_end.get(), STDOUT_FILENO);
        posix_spawn_file_actions_adddup2(&actions, far_end.get(), STDERR_FILENO);
        posix_spawnattr_t attributes;
        posix_spawnattr_init(&attributes);
        sigfillset(&signals);
        posix_spawnattr_setsigdefault(&attributes, &signals);
        sigemptyset(&signals);
        posix_spawnattr_setsigmask(&attributes, &signals);
        posix_spawnattr_setflags(
            &attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK);
        const int error = posix_spawn(&program_, orders_.arguments[0], &actions, &attributes,
                                      orders_.arguments, environ);
        posix_spawn_file_actions_destroy(&actions);
        posix_spawnattr_destroy(&attributes);
        return error;
    }

    void report(int number) const { send(orders_.line, &number, sizeof number, MSG_NOSIGNAL); }

    /// Returns false if the owner gives up first.
    bool wait_for_all() {
        while (reap_and_see_if_any_is_left()) {
            std::array<pollfd, 3> watched{
                {{orders_.line, POLLIN, 0}, {printed_.get(), POLLIN, 0}, {ends_.get(), POLLIN, 0}}};
            poll(watched.data(), watched.size(), -1);
            if (watched[0].revents != 0) return false;
            copy_some_output();
        }
        return true;
    }

    bool reap_and_see_if_any_is_left() {
        signalfd_siginfo signal{};
        while (read(ends_.get(), &signal, sizeof signal) > 0) {
        }
        for (;;) {
            int status = 0;
            const pid_t ended = waitpid(-1, &status, WNOHANG);
            if (ended <= 0) return ended == 0;
            if (ended != program_) continue;
            report(status);
            program_ = 0;
        }
    }

    /// Only children are killed, since their ids cannot pass to others until we reap them. Each
    /// round makes their children ours.
    void kill_all() {
        constexpr int between_rounds_ms = 100;
        if (program_ != 0) kill(-program_, SIGKILL);
        while (reap_and_see_if_any_is_left()) {
            for_each_number_in("/proc", [self = getpid()](pid_t each, int /*folder*/) {
                if (parent_of_process(each) == self) kill(each, SIGKILL);
            });
            pollfd an_end{ends_.get(), POLLIN, 0};
            poll(&an_end, 1, between_rounds_ms);
        }
    }

    /// Returns whether there was any.
    bool copy_some_output() {
        std::array<char, 65'536> buffer{};
        const auto count = read(printed_.get(), buffer.data(), buffer.size());
        if (count == 0) printed_ = Descriptor();  // poll would report its end again and again
        if (count <= 0) return false;
        const std::string_view text(buffer.data(), count);
        if (seen_ <= orders_.most_output) {
            put_out(text.substr(0, orders_.most_output - seen_));
            if (seen_ + text.size() > orders_.most_output)
                put_out("\n[the rest of the command's output is left out]\n");
        }
        seen_ += text.size();
        return true;
    }

    void put_out(std::string_view text) const {
        while (!text.empty()) {
            const auto count = write(orders_.output, text.data(), text.size());
            if (count <= 0) return;
            text.remove_prefix(count);
        }
    }

    KeepersOrders orders_;
    Descriptor printed_, ends_;  ///< the program's output, and a signal for each child's end
    pid_t program_ = 0;          ///< 0 once it has ended
    std::size_t seen_ = 0;
};

}  // namespace

void keep_process(const KeepersOrders& orders) noexcept {
    ProcessKeeper(orders).run();
    _exit(0);
}

}  // namespace reserve::inline base
