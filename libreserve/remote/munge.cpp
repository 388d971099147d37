#include "remote/munge.hpp"

#include <munge.h>

#include <memory>

#include "base/error.hpp"

namespace reserve::remote {
namespace {

using MungeContext = std::unique_ptr<munge_ctx, void (*)(munge_ctx_t)>;
using MungeBuffer = std::unique_ptr<void, void (*)(void*)>;

MungeContext munge_context(const std::string& socket) {
    MungeContext context(munge_ctx_create(), munge_ctx_destroy);
    if (!context) throw std::bad_alloc();
    if (!socket.empty()) munge_ctx_set(context.get(), MUNGE_OPT_SOCKET, socket.c_str());
    return context;
}

std::string munge_error_text(const MungeContext& context, munge_err_t code) {
    const char* detail = munge_ctx_strerror(context.get());
    return detail != nullptr ? detail : munge_strerror(code);
}

Error munge_is_down(const MungeContext& context, munge_err_t code) {
    return {ErrorKind::unreachable, "cannot use MUNGE: " + munge_error_text(context, code),
            "See whether munged runs: munge -n"};
}

}  // namespace

Munge::Munge(const config::SlurmConf* conf) {
    constexpr std::string_view key = "socket=";
    for (const auto& option : split(conf != nullptr ? conf->value("AuthInfo") : "")) {
        if (option.starts_with(key)) socket_ = option.substr(key.size());
        if (option.starts_with('/')) socket_ = option;
    }
}

std::string Munge::seal(const std::string& payload, std::optional<uid_t> reader) const {
    const MungeContext context = munge_context(socket_);
    if (reader) munge_ctx_set(context.get(), MUNGE_OPT_UID_RESTRICTION, *reader);
    const std::lock_guard lock(mutex_);
    char* credential = nullptr;
    const munge_err_t code =
        munge_encode(&credential, context.get(), payload.data(), static_cast<int>(payload.size()));
    const MungeBuffer owned(credential, std::free);
    if (code != EMUNGE_SUCCESS) throw munge_is_down(context, code);
    return credential;
}

Munge::Opened Munge::open(const std::string& credential) const {
    if (credential.empty()) throw Error(ErrorKind::not_permitted, "there is no MUNGE credential");
    const MungeContext context = munge_context(socket_);
    const std::lock_guard lock(mutex_);
    void* payload = nullptr;
    int size = 0;
    uid_t uid = 0;
    const munge_err_t code =
        munge_decode(credential.c_str(), context.get(), &payload, &size, &uid, nullptr);
    const MungeBuffer owned(payload, std::free);
    if (code == EMUNGE_SUCCESS)
        return {uid,
                payload != nullptr ? std::string(static_cast<const char*>(payload), size) : ""};
    if (code == EMUNGE_SOCKET || code == EMUNGE_TIMEOUT) throw munge_is_down(context, code);
    throw Error(ErrorKind::not_permitted,
                "MUNGE refuses the credential: " + munge_error_text(context, code),
                "Both machines need the same munge.key, and clocks that agree.");
}

}  // namespace reserve::remote
