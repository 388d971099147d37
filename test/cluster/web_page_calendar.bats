#!/usr/bin/env bats
# The Nodes page's calendar, and failed nodes.
# bats file_tags=slow, any_release, needs:web_clients, needs:browser
# shellcheck disable=SC2034,SC2154 # variables shared with the helpers

load web_helpers

setup_file() {
  configure_cluster
  add_to_slurm_conf ReturnToService=0 # or a node that a test sets down comes back by itself
  start_reserving_cluster
}
setup() {
  clean_slate
  start_web --refresh 1
}
teardown() { finish_web_test; }

@test "a drag books, a click extends, and Find a slot takes the first time that fits" {
  reservectl reserve speech gpu3 --end now+200hours
  in_browser calendar dragExtendAndFind
  same "$(held)" "guests|gpu3 speech|gpu3 speech|gpu[1-2] vision|gpu[2,4]"
}

@test "a series keeps the browser's clock, and a skipped day stays out when it is extended" {
  reservectl reserve speech gpu3 --start 2091-03-20 --time 1-0
  in_browser calendar repeatAndSkip
  same "$(held)" "guests|gpu4 speech|gpu3"
}

@test "it can be booked by keyboard" {
  in_browser calendar byKeyboard
  same "$(held)" "vision|gpu[1-2]"
}

@test "a failed node shows with its stand-in and its events, and can be replaced" {
  policy 'replace_after: "0:01"'
  start_watcher
  reservectl reserve vision gpu1 --replace-down
  scontrol update NodeName=gpu1 State=DOWN Reason='bad fan'
  in_browser editing replaceFailedNode
  same "$(held)" "vision|gpu3"
  scontrol update NodeName=gpu1 State=RESUME
}

@test "it shows reservations, repeats, loans, stand-ins, draining and Slurm's own" {
  policy 'replace_after: "0:01"' 'drain_ahead: 4-0'
  start_watcher
  reservectl reserve vision 'gpu[1-2]' --end now+20days
  reservectl reserve speech gpu1 --start now+21days
  reservectl loan gpu2 --to guests --start now+6days --time 4-0
  reservectl reserve guests 'cpu[1-2]' --start now+2days --time 6:00:00 --repeat weekly --until now+18days
  reservectl reserve speech gpu3 --replace-down
  scontrol update NodeName=gpu3 State=DOWN Reason='bad fan'
  scontrol create reservation Reservation=firmware Nodes=gpu2 StartTime=now+26days Duration=3-0 Users=root Flags=MAINT
  in_browser calendar showEverything
  scontrol update NodeName=gpu3 State=RESUME
  scontrol delete Reservation=firmware
}

@test "Find a slot follows the bookings, and a pick takes from the team that is chosen" {
  reservectl reserve vision 'gpu[1-2]'
  in_browser claims findWhatIsFree
  same "$(held)" "guests|gpu3 speech|gpu1 vision|gpu2"
}

@test "a job that is requeued into nowhere is named before and after" {
  in_browser claims requeueIntoNowhere
}

@test "the badge follows the token" {
  start_web --refresh 1 --public-read
  in_browser claims loseToken
}

@test "Manage nodes adds and clears in one save, and leaves later reservations" {
  reservectl reserve vision 'gpu[1-2]' --end 2090-01-01T00:00Z
  reservectl reserve vision gpu4 --start 2090-01-01T00:00Z
  reservectl reserve speech cpu1
  in_browser slips manageNodes
  same "$(held)" "speech|cpu1 vision|gpu4"
}

@test "another's new member stays, and a new team takes no listed team's name" {
  reservectl team set beta --users alice,bob
  in_browser slips keepTheirMember
  same "$(reservectl team list --json | jq -c '[.teams[] | [.name, .users]]')" '[["beta",["alice","carol","dave"]]]'
}
