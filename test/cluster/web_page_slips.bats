#!/usr/bin/env bats
# Slips of the hand on the Nodes page, and its dates. Each runs in Chromium and in Firefox.
# bats file_tags=slow, any_release, needs:web_clients, needs:browser, needs:firefox
# shellcheck disable=SC2034,SC2154 # variables shared with the helpers

load web_helpers

setup_file() {
  configure_cluster
  start_reserving_cluster
}
setup() { start_web --refresh 1; }
teardown() { finish_web_test; }

# in_both FUNCTION: on a clean slate each time.
in_both() {
  for browser in chromium firefox; do
    echo "in $browser"
    clean_slate
    RESERVE_TEST_BROWSER=$browser "$1"
  done
}

too_soon() {
  reservectl reserve vision gpu1
  in_browser slips saveTooSoon "$(id_of vision)"
  same "$(held)" "vision|gpu[1-4]"
}
@test "a host list that was only typed, or a node clicked just before Save, is shown first" { in_both too_soon; }

double_click() {
  reservectl reserve vision 'cpu[1-2],gpu[1-4]'
  in_browser slips doubleClickAndEscape
  same "$(held)" "vision|cpu[1-2],gpu[1-4]"
}
@test "a double click unticks nothing that it has not seen, and Escape asks" { in_both double_click; }

split() {
  reservectl reserve vision gpu1 --time 20-0
  reservectl loan gpu1 --to guests --start now+5days --time 3-0
  reservectl reserve speech gpu3 --start now+5days --time 3-0
  in_browser slips splitAndDrag
}
@test "a drag says what cut it short, and a later block goes only when that is ticked" { in_both split; }

course() {
  in_browser dates typeCourse
  has "$(reservectl export)" 'repeat: "tue,thu", zone: "Europe/Berlin", start: "2090-02-02T08:00", end: "2090-02-02T11:30", until: "2090-03-02"'
}
@test "a course's dates and days are typed, and a date with no time is never taken for no end" { in_both course; }

classes() {
  day=$(date -d '+40 days' +%F)
  reservectl reserve guests cpu1 --start "${day}T08:00" --time 2:00:00
  reservectl reserve speech cpu1 --start "${day}T10:00" --time 2:00:00
  in_browser dates findClassAndReload
}
@test "a search takes lists, a class can be clicked in a month, and a reload keeps the view" { in_both classes; }
