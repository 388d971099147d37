reserve-web(8)

# NAME

reserve-web - serve reservectl to users, with its Nodes page, API and Prometheus metrics

# SYNOPSIS

*reserve-web* [*--munge*] [*--token-file* _FILE_] [*--listen* _ADDRESS_] [_OPTION_...]

# DESCRIPTION

Runs on the controller, as SlurmUser or root. Changes made through it are checked, recorded and
synced as those of *reservectl*(1) are. It speaks plain HTTP; for TLS, put a reverse proxy in front.
API clients send the header "Authorization: Bearer _TOKEN_". The routes and a setup for nginx are
in web.md, in reservectl's documentation, and the metrics in monitoring.md.

# OPTIONS

*--listen* _ADDRESS_
	_HOST_:_PORT_, or the path of a Unix socket. The default is 127.0.0.1:8642. May be repeated.

*--munge*
	Runs the commands of *reservectl*(1) for callers that MUNGE vouches for, each within their role and
	at up to 5 requests a second. MUNGE vouches for the answers too. It needs no token. The roles are in roles.md.

*--token-file* _FILE_
	The administrators' token: one word, in a file that only its owner can read.

*--read-token-file* _FILE_
	A token that may only read.

*--public-read*
	Anyone who can connect may read.

*--allow-host* _NAME_
	A further name to accept in the Host header. May be repeated.

*--trusted-proxy* _PEER_
	Who may name users: an IP address, or user:_NAME_ on a Unix socket. May be repeated.

*--user-header* _NAME_
	The header in which the proxy names them. The default is X-Remote-User.

*--admin-group* _GROUP_
	A Unix group whose members may change everything through the proxy. May be repeated.

*--reader-group* _GROUP_
	One whose members may read everything. Other users see their own teams' part. May be repeated.

*--refresh* _SECONDS_
	The time between looks at Slurm. The default is 2.

*--timeout* _SECONDS_
	How long a client has to send a request. The default is 10.

*--max-memory* _MIB_
	The most memory for one request; all together get twice that. The default is 256.

*--max-cpu* _SECONDS_
	The most CPU time for one request. The default is 10. Neither limit holds for an administrator's change.

*--help*, *--version*

# EXIT STATUS

0 after SIGTERM, SIGINT or SIGHUP, once a change in progress is finished; 1 for a failure; 2 for a
bad option, token file or policy file; 4 for a user who is neither root nor SlurmUser.

# FILES

/etc/default/reservectl
	RESERVE_WEB_OPTIONS holds the options for reserve-web.service. Without it, the unit reads the
	token from /etc/slurm/reserve-web.token.

_DATABASE_-synced
	Its time is that of the last sync that left Slurm in step.

# SEE ALSO

*reservectl*(1), *reserve.yaml*(5), *reserve-gate*(8)
