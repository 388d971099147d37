#pragma once

#include "service.hpp"

namespace reserve::web {

/// Throws for a request that can be refused on its headers alone.
void screen(Service& service, const HttpRequest& request);

/// Answers a request that has passed `screen`.
Response answer(Service& service, const HttpRequest& request);

/// This and run_command are the two halves of remote::route. Both throw 404 without --munge.
Response issue_ticket(Service& service);

/// Runs the command of reservectl that is inside a credential, as the user whom MUNGE names. The
/// answer is sealed, and so is any refusal of a request that has a good ticket.
Response run_command(Service& service, const std::string& credential);

}  // namespace reserve::web
