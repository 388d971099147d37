# shellcheck shell=bash
# What the tests of reserve-web need. Source test/support/prepare.bash first.
# shellcheck disable=SC2154 # source_dir and build_dir come from there

# Unpacked, not installed: on Debian 12 promtool comes with a server, and nginx is one.
prepare_web_clients() {
  local promtool=promtool
  apt_offers promtool || promtool=prometheus
  install_packages curl openssl
  unpack_packages "$promtool" nginx
}

prepare_node() {
  local web=$source_dir/test/web
  command -v npm >/dev/null || install_packages nodejs npm
  # For the sandbox, whose PATH may be sudo's.
  mkdir -p "$build_dir"
  ln -sfn "$(node -p process.execPath)" "$build_dir/node"
  [[ $web/node_modules/.package-lock.json -nt $web/package-lock.json ]] ||
    (cd "$web" && quietly npm ci --ignore-scripts --no-audit --no-fund)
}

prepare_browser() {
  if ! command -v chromium >/dev/null; then
    apt_offers chromium ||
      fail "There is no chromium here. Put one on PATH, or leave the page out with RESERVE_TEST_EXCEPT=web_page."
    install_packages chromium
  fi
  install_packages curl fonts-inter
  prepare_node
}

prepare_firefox() { command -v firefox-esr firefox >/dev/null || install_packages firefox-esr; }
