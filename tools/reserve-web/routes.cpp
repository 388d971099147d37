#include "routes.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "assets.hpp"
#include "base/zone.hpp"
#include "commands/parse.hpp"
#include "history/events.hpp"
#include "history/history.hpp"
#include "model/names.hpp"
#include "output/json.hpp"
#include "remote/messages.hpp"
#include "site/catalog.hpp"
#include "usage/report.hpp"
#include "write/revision.hpp"

namespace reserve::web {

using output::Json;

namespace {

struct Call {
    Service& service;
    const HttpRequest& request;
    Caller caller;
    std::string name;  ///< what stood for the * in the path

    Reading reading() const { return {service, caller.actor(), caller.role}; }

    std::string parameter(const std::string& key) const {
        return request.query.contains(key) ? request.query.at(key) : "";
    }

    std::int64_t number(const std::string& key, std::int64_t usual, std::int64_t most) const {
        const auto value = request.query.contains(key) ? parse_count(parameter(key)) : usual;
        if (value && *value >= 1 && *value <= most) return *value;
        throw bad_input(fmt::format("{} needs a number from 1 to {}, not {}", key, most,
                                    quote(parameter(key))));
    }
};

/// The page sends the IANA name of its time zone. Times in the answer's text, and the occurrences
/// of a series, then follow the clock that the user sees.
std::optional<ThreadZone> zone_of_browser(const HttpRequest& request) {
    const std::string name = request.header("Time-Zone");
    if (name.empty()) return std::nullopt;
    return std::optional<ThreadZone>(std::in_place, Zone(name));
}

std::string tag_of(const std::string& text) {
    return fmt::format("\"{:x}\"", std::hash<std::string>{}(text));
}

Json session_of(const Call& call) {
    const Names roles{"none", "user", "reader", "administrator"};
    Json session{{"role", roles.at(static_cast<std::size_t>(call.caller.role))},
                 {"user", output::text_or_null(call.caller.user)},
                 {"by_proxy", call.caller.by_proxy},
                 {"takes_tokens", call.service.access.takes_tokens()}};
    session["tag"] = tag_of(*json_text(session));
    return session;
}

template <Documents::Kind Wanted>
Response get_document(const Call& call) {
    Response response =
        json_response(call.service.documents.json(Wanted, call.reading().data().viewer()));
    const auto tag = tag_of(*response.body);
    response.headers["ETag"] = tag;
    // So the page notices when its token is gone, or its user's role has changed.
    if (Wanted == Documents::Kind::overview)
        response.headers["Session-Tag"] = session_of(call)["tag"].get<std::string>();
    // A proxy that compresses the answer makes the ETag a weak one, with W/ in front.
    if (call.request.header("If-None-Match").ends_with(tag)) response.status = 304;
    return response;
}

Response get_session(const Call& call) {
    return json_response(json_text(session_of(call)));
}

Response get_team_nodes(const Call& call) {
    check_team_name(call.name);
    const Reading reading = call.reading();
    const visible::Data& data = reading.data();
    // A team that does not exist yet is no mistake: its revision guards the request that makes it.
    const State state = data.state();
    const std::string team = data.viewer().hidden.reservations
                                 ? data.team_named(call.name)
                                 : find_team(state, call.name).value_or(call.name);
    const write::Revisions revisions(state, reading.last_change(), data.now());
    return json_response(
        json_text({{"team", team},
                   {"nodes", output::text_or_null(data.teams()[team].nodes.str())},
                   {"revision", data.has_details_of(team) ? Json(revisions.of(team)) : Json()}}));
}

Response get_history(const Call& call) {
    const auto zone = zone_of_browser(call.request);
    const history::HistoryFilter filter{
        .team = call.parameter("team"),
        .limit = static_cast<std::size_t>(call.number("last", 100, 1000))};
    Json::array_t items;
    for (const auto& record : call.reading().data().history(filter)) items.push_back(record.json());
    return json_response(json_text({{"history", std::move(items)}}));
}

Response get_events(const Call& call) {
    constexpr std::int64_t most_events = 1000;
    const auto after =
        call.request.query.contains("after") ? parse_count(call.parameter("after")) : 0;
    if (!after)
        throw bad_input("after needs the id of an event, not " + quote(call.parameter("after")));
    const store::EventFilter filter{.after = *after,
                                    .team = call.parameter("team"),
                                    .first = call.number("last", most_events, most_events),
                                    .from_the_end = call.request.query.contains("last")};
    return json_response(json_text(history::events_json(call.reading().data().events(filter))));
}

usage::UsageReport report_asked(const Call& call) {
    const Time now = current_time();
    const auto has = [&](const char* key) { return call.request.query.contains(key); };
    if (has("days") && has("start")) throw bad_input("give days or start, not both");
    usage::ReportQuery query{.team = call.parameter("team"), .borrowers = has("borrowers")};
    if (has("end")) query.end = parse_past_time(call.parameter("end"), now);
    if (has("start")) query.start = parse_past_time(call.parameter("start"), now);
    if (has("days"))
        query.start = query.end.value_or(now) - call.number("days", 0, 3660) * seconds_a_day;
    if (has("by")) query.set_step(call.parameter("by"));
    return call.reading().data().report(query);
}

Response get_report(const Call& call) {
    return json_response(json_text(report_asked(call).json()));
}

Response get_report_as_csv(const Call& call) {
    return {200, "text/csv; charset=utf-8",
            share(output::to_csv(report_asked(call).wide_table(), true))};
}

/// Expands a host list for the page, whose own parser might disagree with ours.
Response expand_hosts(const Call& call) {
    const NodeSet nodes =
        parse_nodes(cli::parse_fields(call.request.body, {{"--nodes", "HOSTLIST"}}).get("--nodes"));
    return json_response(json_text({{"names", nodes.names()}}, false));
}

Response get_metrics(const Call& call) {
    return {200, "text/plain; version=0.0.4; charset=utf-8",
            share(call.service.documents.metrics(call.reading().data().viewer()))};
}

Response change(const cli::Command& command, const cli::Route& route, const Call& call) {
    const auto zone = zone_of_browser(call.request);
    const auto invocation = cli::parse_api_request(command, route, call.name, call.request.body);
    const edits::Edit edit = invocation.edit(current_time());
    const write::WriteOptions options{.command = invocation.line,
                                      .dry_run = invocation.is_dry_run(),
                                      .before_saving = Budget::lift};
    write::WriteResult result;
    call.service.writer.run(
        call.caller.role == Role::administrator, options.dry_run,
        [&](Site& site) { result = write::write(site, edit, call.caller.actor(), options); });
    if (result.id != 0)
        log_line(fmt::format("change {} by {}: {}", result.id, call.caller.user, invocation.line));
    return json_response(json_text(result.json()), result.in_step ? 200 : 202);
}

struct Endpoint {
    std::string method, path;
    Role needs;
    std::function<Response(const Call&)> run;
    Names parameters;
};

std::vector<Endpoint> list_endpoints() {
    using enum Documents::Kind;
    using enum Role;
    const Names of_reports{"days", "start", "end", "by", "team", "borrowers"};
    std::vector<Endpoint> endpoints{
        {"GET", "/api/v1/session", none, get_session},
        {"GET", "/api/v1/nodes", user, get_document<nodes>},
        {"GET", "/api/v1/reservations", user, get_document<reservations>},
        {"GET", "/api/v1/teams", user, get_document<teams>},
        {"GET", "/api/v1/overview", user, get_document<overview>},
        {"GET", "/api/v1/history", user, get_history, {"last", "team"}},
        {"GET", "/api/v1/events", user, get_events, {"after", "last", "team"}},
        {"GET", "/api/v1/report", user, get_report, of_reports},
        {"GET", "/api/v1/report.csv", user, get_report_as_csv, of_reports},
        {"POST", "/api/v1/hostlist", user, expand_hosts},
        {"GET", "/api/v1/teams/*/nodes", user, get_team_nodes},
        {"GET", "/metrics", user, get_metrics}};
    for (const cli::Command& command : cli::all_commands()) {
        for (const cli::Route& route : command.routes) {
            endpoints.push_back({route.method, "/api/v1" + route.path, administrator,
                                 [&](const Call& call) { return change(command, route, call); }});
        }
    }
    return endpoints;
}

const std::vector<Endpoint>& all_endpoints() {
    static const std::vector<Endpoint> endpoints = list_endpoints();
    return endpoints;
}

/// What stands for the pattern's *, if the path matches it.
std::optional<std::string> match_path(const std::string& pattern, const std::string& path) {
    const auto star = pattern.find('*');
    if (star == std::string::npos) return path == pattern ? std::optional("") : std::nullopt;
    if (path.size() < pattern.size() || !path.starts_with(pattern.substr(0, star)) ||
        !path.ends_with(pattern.substr(star + 1))) {
        return std::nullopt;
    }
    return path.substr(star, path.size() - pattern.size() + 1);
}

std::string method_of(const HttpRequest& request) {
    return request.method == "HEAD" ? "GET" : request.method;
}

const Endpoint* find_endpoint(const HttpRequest& request) {
    const auto found = std::ranges::find_if(all_endpoints(), [&](const Endpoint& endpoint) {
        return endpoint.method == method_of(request) && match_path(endpoint.path, request.path);
    });
    return found == all_endpoints().end() ? nullptr : &*found;
}

/// The page's own files hold no data, so they need no login.
Response file_or_refusal(const HttpRequest& request) {
    const std::string name = request.path == "/"             ? "index.html"
                             : request.path.starts_with('/') ? request.path.substr(1)
                                                             : "";
    const std::string_view content = asset(name);
    if (!content.empty() && method_of(request) == "GET") {
        const std::map<std::string, std::string> types{{"html", "text/html"},
                                                       {"css", "text/css"},
                                                       {"js", "text/javascript"},
                                                       {"svg", "image/svg+xml"}};
        return {200, types.at(split(name, ".").back()) + "; charset=utf-8",
                share(std::string(content))};
    }
    Names methods = content.empty() ? Names{} : Names{"GET"};
    for (const Endpoint& endpoint : all_endpoints()) {
        if (match_path(endpoint.path, request.path)) methods.push_back(endpoint.method);
    }
    if (methods.empty()) throw HttpError(404, "there is nothing at " + quote(request.path));
    Response refusal = error_response(HttpError(405, "this route takes " + join(methods, " or ")));
    refusal.headers["Allow"] = join(methods, ", ");
    return refusal;
}

}  // namespace

void screen(Service& service, const HttpRequest& request) {
    // This route takes only MUNGE credentials, which no browser can make. So it needs none of the
    // guards against requests from other web sites.
    if (request.path == remote::route) return;
    service.access.check_host(request);
    const Endpoint* endpoint = find_endpoint(request);
    if (endpoint == nullptr) return;
    Access::check_same_site(request);
    const Caller caller = service.access.admit(request, endpoint->needs);
    // A browser that sends no Origin still cannot post JSON from another site's form.
    if (caller.by_proxy && request.method == "POST" &&
        !lower(request.header("Content-Type")).starts_with("application/json")) {
        throw HttpError(415, "the Content-Type must be application/json");
    }
    for (const auto& entry : request.query) {
        cli::check_known_name("parameter", entry.first, endpoint->parameters);
    }
}

Response answer(Service& service, const HttpRequest& request) {
    if (request.path == remote::route)
        return request.method == "POST" ? run_command(service, request.body)
                                        : issue_ticket(service);
    const Endpoint* endpoint = find_endpoint(request);
    if (endpoint == nullptr) return file_or_refusal(request);
    const Caller caller = service.access.admit(request, endpoint->needs);
    std::optional<RateLimit::Charge> charge;
    if (caller.by_proxy && caller.role != Role::administrator &&
        (caller.role == Role::user || endpoint->needs == Role::administrator))
        charge.emplace(service.rate_limit, caller.user);
    const Call call{service, request, caller,
                    match_path(endpoint->path, request.path).value_or("")};
    const bool writes = endpoint->needs == Role::administrator;
    if (endpoint->needs == Role::none || (writes && caller.role == Role::administrator))
        return endpoint->run(call);
    // Those who read with no login have only their address to tell them apart.
    const Workers::Slot slot(writes ? service.for_users_writes : service.for_reads,
                             caller.user.empty() ? request.peer_address : caller.user);
    Response response;
    Budget::run(service.budget, [&] { response = endpoint->run(call); });
    return response;
}

}  // namespace reserve::web
