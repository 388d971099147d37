#!/usr/bin/env bats
# The Nodes page's dialogs, where teams are Unix groups.
# bats file_tags=slow, any_release, needs:web_clients, needs:browser
# shellcheck disable=SC2034,SC2154 # variables shared with the helpers

load web_helpers

setup_file() {
  configure_cluster
  printf '%s\n' NLP:x:7005:bob nlp:x:7006:carol >>/etc/group
  start_reserving_cluster
}
setup() {
  clean_slate
  start_web --refresh 1
}
teardown() { finish_web_test; }

@test "nodes are selected by rack and by host list, but never another team's" {
  policy 'always_shared: cpu2'
  reservectl reserve speech gpu2
  in_browser editing selectByRackAndList
  same "$(held)" "speech|gpu2 vision|cpu1,gpu[1,3-4]"
  same "$(reservectl list vision --json | jq -r '.reservations[].end')" 2099-06-01T10:00:00Z
}

@test "each reservation keeps its own terms, and a later one is never taken for free time" {
  reservectl reserve vision gpu1 --end 2090-01-01T00:00Z --reason one
  first=$(id_of vision)
  reservectl reserve vision gpu2 --reason two
  reservectl reserve vision gpu3 --start 2080-01-01T00:00Z --end 2081-01-01T00:00Z --reason three
  in_browser editing keepTerms "$first" $((first + 1))
  same "$(reach alice)" 'gpu[1-2,4]'
}

@test "a reservation is given nodes to keep idle" {
  reservectl reserve vision 'gpu[1-2]'
  in_browser editing keepNodesIdle "$(id_of vision)"
}

@test "a series is moved, made extra and given a longest job, and its team is renamed" {
  TZ=Europe/Berlin reservectl reserve guests cpu1 --start 2080-01-02T07:45 --end 09:00 --repeat tue,thu --until 2080-02-01
  in_browser editing editCourse "$(id_of guests)"
  has "$(reservectl export)" '{team: cs101, nodes: "cpu1", repeat: "tue,thu", zone: "Europe/Berlin", start: "2080-01-02T07:30", end: "2080-01-02T09:00", until: "2080-02-01", extra: true, max_time: "0-01:30:00"}'
  reservectl team rename cs101 guests
}

@test "a save that someone else got ahead of fails, says who, and keeps what was typed" {
  reservectl reserve vision gpu1
  in_browser editing loseRaces "$(id_of vision)"
  same "$(held)" "speech|gpu2 vision|gpu[1,3-4]"
}

@test "releasing and undoing ask first" {
  reservectl reserve vision 'gpu[1-2]'
  reservectl reserve speech gpu3
  reservectl reserve speech gpu4 --start now+1day
  in_browser editing releaseAndUndo "$(id_of speech)"
  same "$(held)" "speech|gpu3 speech|gpu4"
}

@test "teams are changed, removed and made, and the groups NLP and nlp stay apart" {
  reservectl reserve NLP gpu1
  in_browser editing manageTeams
  same "$(held)" "NLP|gpu1 nlp-2|gpu2"
  same "$(reach carol)" gpu2
  for words in 'release nlp --all' 'team set nlp --overflow yes' 'team remove nlp' 'list nlp' \
    "apply -f $lab/nlp.yaml"; do
    printf 'version: 1\nreservations: [{team: nlp, nodes: gpu3}]\n' >"$lab/nlp.yaml"
    # shellcheck disable=SC2086 # several words
    run -2 reservectl $words
    has "$output" 'nlp is another group than NLP'
  done
  has "$(reservectl list Nlp)" gpu1
}

@test "the impact follows the queue, and no job is requeued that was not shown" {
  in_browser claims whileQueueMoves
  same "$(held)" "vision|gpu[1-2]"
}

@test "Requeue works by itself and with another change, and says so" {
  in_browser claims requeueAfterwards
  has "$(last_change .command)" '--running requeue'
}

@test "a lost answer is not called a failure, and signing out needs no server" {
  reservectl reserve vision gpu1
  reservectl reserve speech gpu2
  in_browser claims loseAnswers "$(id_of vision)" "$(id_of speech)"
  same "$(held)" "vision|gpu1"
}

@test "started without Slurm it claims no load, and it tells when Slurm is in step again" {
  reservectl reserve vision gpu1
  occupy alice --gres=gpu:3
  stop_controller
  start_web --refresh 1
  in_browser claims withoutSlurm "$lab/wants-slurm" 3>&- &
  browser=$!
  patience=150 eventually test -e "$lab/wants-slurm"
  start_controller
  eventually reservectl sync
  wait "$browser"
  has "$(node_field gpu2 AvailableFeatures)" team-vision
}
