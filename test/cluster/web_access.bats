#!/usr/bin/env bats
# Who may use reserve-web, and what it refuses.
# bats file_tags=any_release, needs:web_clients
# shellcheck disable=SC2034,SC2154 # variables shared with the helpers

load web_helpers

setup_file() {
  configure_cluster
  start_reserving_cluster
}
setup() {
  clean_slate
  start_web
}
teardown() {
  [[ ! -e $lab/nginx.pid ]] || kill "$(<"$lab/nginx.pid")"
  finish_web_test
}

# put_as [CURL_OPTION...]: a change, with only the credentials that are given.
put_as() { request /api/v1/teams/vision/nodes -X PUT -d '{"nodes": "gpu1"}' "$@"; }

# will_not_start CAUSE OPTION...
will_not_start() {
  run -2 timeout 20 reserve-web --listen 127.0.0.1:0 "${@:2}"
  has "$output" "$1"
}

@test "it listens on loopback only, and everything but the page's files needs the token" {
  same "$(ss -Hltn 'sport = :8642' | awk '{print $4}')" 127.0.0.1:8642
  for path in /metrics /api/v1/{nodes,reservations,teams,overview,history,report,teams/vision/nodes}; do
    request "$path"
    answered 401
  done
  for wrong in "" x "${token%?}" "${token}x" "$token$token"; do
    put_as -H "Authorization: Bearer $wrong"
    answered 401
  done
  request /api/v1/teams/vision/nodes -X DELETE
  answered 401
  request /api/v1/history/1/undo -X POST
  answered 401
  prints "" held
  request / -D "$lab/headers"
  answered 200
  has "$(<"$lab/headers")" "Content-Security-Policy: default-src 'none'; script-src 'self';"
  request /../../etc/passwd --path-as-is
  answered 404
}

@test "opening it for reading, or a read token, allows no change" {
  write_token "$lab/read-token" only-for-reading-0123
  start_web --read-token-file "$lab/read-token"
  request /metrics -H "Authorization: Bearer only-for-reading-0123"
  answered 200
  put_as -H "Authorization: Bearer only-for-reading-0123"
  answered 403 "may only read"
  start_web --public-read
  request /api/v1/nodes
  answered 200
  put_as
  answered 401
  prints "" held
}

@test "it will not start with an unsafe token file or senseless options" {
  file=$BATS_TEST_TMPDIR/token
  will_not_start "there is no token file" --token-file "$file"
  for mode in 640 604 620; do
    install -m "$mode" "$token_file" "$file"
    will_not_start "others can read or change" --token-file "$file"
  done
  install -m 600 -o dave "$token_file" "$file"
  will_not_start "belongs to dave" --token-file "$file"
  install -m 600 /dev/null "$file"
  will_not_start "is empty" --token-file "$file"
  printf 'secret\nwords\n' >"$file"
  will_not_start "one word" --token-file "$file"
  lacks "$output" secret
  will_not_start "nobody could sign in"
  will_not_start "needs --trusted-proxy" --public-read --admin-group vision
  will_not_start "Did you mean vision?" --trusted-proxy 192.0.2.1 --admin-group vison
  will_not_start "needs an IP address" --trusted-proxy proxy
  will_not_start "1 to 3600" --public-read --refresh 0
  run -2 reserve-web --public-read --listen 8642
  has "$output" "not an address"
  run -1 reserve-web --public-read
  has "$output" "already in use"
  SLURM_CONF=/nowhere/slurm.conf run -1 reserve-web --public-read --listen 127.0.0.1:0
  has "$output" "set SLURM_CONF"
  run -4 as alice reserve-web --public-read --listen 127.0.0.1:0
  has "$(reserve-web --help)" "Examples:"
  same "$(reserve-web --version)" "$(reservectl --version | sed s/reservectl/reserve-web/)"
}

@test "other sites and unexpected hosts are refused, even with the token" {
  for header in 'Origin: http://example.org' 'Origin: null' 'Origin: http://127.0.0.1:8643' \
    'Sec-Fetch-Site: cross-site' 'Sec-Fetch-Site: same-site'; do
    put_as -H "Authorization: Bearer $token" -H "$header"
    answered 403 cross-site
  done
  for host in example.org localhost.example.org 127.0.0.1:8642@example.org; do
    request / -H "Host: $host"
    answered 403 "unexpected Host"
  done
  prints "" held
  start_web --allow-host nodes.example.org
  put_as -H "Authorization: Bearer $token" -H 'Host: Nodes.example.org' -H 'Origin: https://nodes.example.org'
  answered 200
}

@test "a user's name counts only from the trusted proxy, and changes need the group" {
  start_web --trusted-proxy 192.0.2.1 --admin-group speech
  put_as -H 'X-Remote-User: erin' -H 'X-Forwarded-For: 192.0.2.1'
  answered 401
  from_proxy=(--interface 192.0.2.1)
  put_as "${from_proxy[@]}"
  answered 401
  for user in alice stranger root; do
    put_as "${from_proxy[@]}" -H "X-Remote-User: $user"
    answered 403 "$user leads no team"
  done
  put_as "${from_proxy[@]}" -H 'X-Remote-User: erin' -H 'X-Remote-User: alice'
  answered 400 "one user"
  request /api/v1/history/1/undo -X POST "${from_proxy[@]}" -H 'X-Remote-User: erin'
  answered 415
  request /api/v1/nodes "${from_proxy[@]}" -H 'X-Remote-User: alice'
  answered 200
  prints "" held
  put_as "${from_proxy[@]}" -H 'X-Remote-User: erin'
  answered 200
  same "$(last_change .user)" erin
}

@test "the manual's nginx setup gives TLS and logins, and local users cannot pose as it" {
  install -d -o slurm /run/reserve-web
  start_web --listen /run/reserve-web/socket --allow-host nodes.example.org \
    --trusted-proxy user:www-data --admin-group speech
  mkdir -p /etc/nginx /var/lib/nginx
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=nodes.example.org \
    -out /etc/nginx/nodes.pem -keyout /etc/nginx/nodes.key
  echo "erin:$(openssl passwd -apr1 password)" >/etc/nginx/nodes.htpasswd
  {
    echo "user www-data; pid $lab/nginx.pid; events {} http { access_log off;"
    # shellcheck disable=SC2016 # a Markdown fence
    sed -n '/^```nginx/,/^```$/{/^```/!p}' "$BATS_TEST_DIRNAME/../../docs/web.md"
    echo "}"
  } >"$lab/nginx.conf"
  detached nginx -e stderr -c "$lab/nginx.conf"
  through=(--cacert /etc/nginx/nodes.pem --resolve nodes.example.org:443:127.0.0.1 --noproxy '*')
  web=https://nodes.example.org put_as "${through[@]}" -u erin:password \
    -H 'X-Remote-User: carol' -H 'Origin: https://nodes.example.org'
  answered 200
  same "$(last_change .user)" erin
  request /api/v1/nodes --unix-socket /run/reserve-web/socket -H 'X-Remote-User: erin'
  answered 401
  stop_web
  [[ ! -e /run/reserve-web/socket ]]
}

@test "oversized and deeply nested bodies are refused" {
  head -c $((2 << 20)) /dev/zero | tr '\0' ' ' >"$lab/large"
  api PUT teams/vision/nodes "@$lab/large"
  answered 413 "limit of 1048576 bytes"
  api PUT teams/vision/nodes "@$lab/large" -H 'Transfer-Encoding: chunked'
  answered 413
  { printf '{"nodes":' && head -c 500000 /dev/zero | tr '\0' '['; } >"$lab/deep"
  api PUT teams/vision/nodes "@$lab/deep"
  answered 400 "cannot be a list"
}

@test "a silent client and one that trickles are both dropped" {
  start_web --timeout 1
  exec {silent}<>/dev/tcp/127.0.0.1/8642 {slow}<>/dev/tcp/127.0.0.1/8642
  printf 'GET / HTTP/1.1\r\nX-Slow: ' >&"$slow"
  cannot_send() { ! (printf x >&"$slow"); }
  eventually cannot_send
  timeout 40 cat <&"$silent"
  request /
  answered 200
}

@test "what callers send stays on one line of the log" {
  start_web --trusted-proxy 192.0.2.1 --admin-group speech
  put_as --interface 192.0.2.1 -H $'X-Remote-User: erin\e[2J'
  answered 400 'erin\x1b'
  api PUT 'teams/vision%0Aforged/nodes' '{"nodes": "gpu1"}'
  answered 400 "cannot name a team"
  api PUT teams/vision/nodes '{"nodes": "gpu1", "reason": "a\nforged"}'
  same "$(tail -n +2 "$web_log")" "reserve-web: change $(last_change .change) by token: set nodes vision gpu1"
}
