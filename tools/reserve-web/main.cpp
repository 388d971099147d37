#include <malloc.h>

#include <csignal>
#include <cstdio>
#include <list>

#include "config/paths.hpp"

#include <unistd.h>
#include "http/server.hpp"
#include "libslurm/libslurm_cluster.hpp"
#include "routes.hpp"

namespace reserve::web {
namespace {

/// Fails at the start for what would otherwise fail every request.
void check_site(Site& site) {
    if (site.slurm_conf() == nullptr) {  // libslurm would end the process
        throw failure("there is no " + printable(site.slurm_conf_path()),
                      "Run this on the controller, and set SLURM_CONF if the file is elsewhere.");
    }
    libslurm::start_libslurm();
    site.require_administrator();
    site.open_store(store::Connection::Use::read);
}

/// Before any thread starts, so that all of them leave these signals to the main one.
sigset_t block_stop_signals() {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int each : {SIGINT, SIGTERM, SIGHUP}) sigaddset(&signals, each);
    pthread_sigmask(SIG_BLOCK, &signals, nullptr);
    std::signal(SIGPIPE, SIG_IGN);
    return signals;
}

[[noreturn]] void serve(const Options& options) {
    mallopt(M_ARENA_MAX, 2);  // else each thread's arena keeps the peak of its largest request
    const sigset_t stop_signals = block_stop_signals();
    std::vector<Listener> listeners;
    for (const auto& address : options.listen) listeners.push_back(listen_on(address));
    const auto shared_connection = libslurm::connect_to_slurm();
    ClusterCache cache(*shared_connection, options.refresh);
    Service service{Access(options, listeners), cache, Documents(cache, options.refresh),
                    options.budget};
    const auto cluster = libslurm::connect_to_slurm();
    Site site(*cluster, service.documents.policy(), config::slurm_conf_path());
    check_site(site);
    if (options.munge) service.commands.emplace(site);
    if (options.munge && options.public_read)
        log_line("warning: with --public-read, users can read what their roles would hide");

    std::list<Server> servers;
    for (const Listener& listener : listeners) {
        servers.emplace_back(
            listener.socket, options.timeout,
            Server::Handlers{[&](const HttpRequest& request) { screen(service, request); },
                             [&](const HttpRequest& request) { return answer(service, request); }});
        if (!listener.is_local && (service.access.takes_tokens() || !options.munge))
            log_line("warning: this is plain HTTP beyond loopback, so tokens travel in the clear");
    }
    for (const Listener& listener : listeners) log_line("listening on " + listener.url);

    const timespec tick{.tv_nsec = 500'000'000};
    while (sigtimedwait(&stop_signals, nullptr, &tick) < 0) {
        for (Server& server : servers) server.drop_slow_clients();
    }
    for (const Listener& listener : listeners) {
        if (listener.host.empty()) unlink(listener.url.c_str());
    }
    service.writer.close();
    std::_Exit(0);  // other threads may be stuck in libslurm, and have nothing to save
}

}  // namespace
}  // namespace reserve::web

int main(int argc, char** argv) try {
    using namespace reserve;
    try {
        if (const auto options = web::parse_options(argc, argv)) web::serve(*options);
        return 0;
    } catch (const Error& error) {
        web::log_line(std::string("error: ") + error.what());
        if (!error.hint().empty()) std::fprintf(stderr, "  %s\n", error.hint().c_str());
        if (error.kind() == ErrorKind::not_permitted) return 4;
        return error.kind() == ErrorKind::bad_input ? 2 : 1;
    }
} catch (const std::exception& error) {
    std::fprintf(stderr, "reserve-web: error: %s\n", error.what());
    return 1;
}
