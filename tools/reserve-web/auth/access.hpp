#pragma once

#include "config/unix_users.hpp"
#include "http/listener.hpp"
#include "options.hpp"
#include "write/actor.hpp"

namespace reserve::web {

/// A `user` sees and changes what their own teams allow: docs/roles.md. A `reader` sees everything.
enum class Role { none, user, reader, administrator };

struct Caller {
    Role role = Role::none;
    std::string user;  ///< for the history: the proxy's user, "token", or empty
    bool by_proxy = false;

    write::Actor actor() const {
        return {.user = user,
                .via = "web",
                .administers_page = role == Role::administrator,
                .named_by_proxy = by_proxy};
    }
};

/// Who may do what. Safe in threads.
class Access {
public:
    /// Reads the tokens, and throws bad_input for a proxy or group that could never match.
    Access(const Options& options, const std::vector<Listener>& listeners);

    /// Refuses a Host header that is not one of this server's names. That stops DNS rebinding,
    /// where another site has its own name resolve to our address.
    void check_host(const HttpRequest& request) const;

    /// Refuses what a browser sends on behalf of another site.
    static void check_same_site(const HttpRequest& request);

    /// Throws 401 or 403 for a caller who lacks the role, and for a wrong token. A user whom the
    /// proxy names may try any route, since write() judges what a lead may change.
    Caller admit(const HttpRequest& request, Role needed);

    bool takes_tokens() const { return !token_.empty() || !read_token_.empty(); }

private:
    void trust(const std::string& proxy, const std::vector<Listener>& listeners);
    Caller identify(const HttpRequest& request);
    Role role_of(const std::string& user);

    Options options_;
    std::string token_, read_token_;
    Names hosts_, proxy_addresses_;
    std::vector<uid_t> proxy_users_;
    config::UserCache users_;
};

}  // namespace reserve::web
