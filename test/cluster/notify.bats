#!/usr/bin/env bats
# Events, and the command that the watcher runs for each.
# bats file_tags=any_release

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

told=/run/lab/home/told examples=/usr/share/doc/reservectl/examples

setup_file() {
  configure_cluster
  start_reserving_cluster
  detached --fork python3 "$BATS_TEST_DIRNAME/../support/receiver.py" "$lab/home"
  eventually test -e "$lab/home/ready"
}
setup() {
  clean_slate
  start_watcher
  eventually prints 0 sqlite3 -cmd '.timeout 5000' "$database" 'select count(*) from monitor_holdings'
  rm -f "$told"
}
teardown() { finish_test; }

# notify_with SETTINGS: returns once the watcher has them.
notify_with() {
  policy "notify: {$1}"
  eventually prints 1 sqlite3 -cmd '.timeout 5000' "$database" 'select count(*) from last_queued'
}
script() { printf '#!/bin/sh\n%s\n' "$1" | install -m 755 /dev/stdin "$lab/script"; }
kinds_told() { jq -r '.kind + " " + .team' "$told" | xargs; }

@test "the command gets each event once, in order, with its arguments as they are" {
  # shellcheck disable=SC2016 # for the script
  script 'cat >>"$1"; echo "$2 $(id -un)" >"$1.how"'
  notify_with "command: [$lab/script, $told, '\$HOME; *'], before: ['0:04']"
  reservectl reserve vision gpu1 --time 0:06
  prints vision cut -d'|' -f1 < <(reservectl list --ending-within 1 -nP)
  reservectl reserve speech gpu2 --start now+2hours --time 60
  prints vision cut -d'|' -f1 < <(reservectl list --ending-within 2:00:00 -nP)
  eventually prints 'started vision ending vision ended vision' kinds_told
  # shellcheck disable=SC2016
  same "$(<"$told.how")" '$HOME; * slurm'
  prints "$(jq -c . "$told")" jq -c '.events[-3:][]' < <(reservectl events --team VISION --json)
  prints 'version id time kind team nodes reservation text' jq -r '.events[0] | keys_unsorted | join(" ")' < <(reservectl events --json)
}

@test "a command that hangs holds nothing up, and its event outlives a restart" {
  script "event=\$(cat); case \$event in *vision*) [ -e $lab/mended ] || exec sleep 6000 ;; esac; echo \"\$event\" >>$told"
  notify_with "command: $lab/script, timeout: '0:06'"
  reservectl reserve vision gpu1
  eventually pgrep -fx 'sleep 6000'
  reservectl reserve speech gpu2 --start now+2
  eventually prints 'started speech' kinds_told
  prints rack-1,team-speech node_field gpu2 AvailableFeatures
  eventually finds notify
  has "$(finds notify)" 'killed after 6 seconds'

  kill -KILL "$(<"$lab/watcher.pid")"
  eventually process_is_gone "$(<"$lab/watcher.pid")"
  touch "$lab/mended"
  start_watcher
  eventually prints 'started speech started vision' kinds_told
  eventually finds_no notify
}

@test "a command's output is cut, and what it leaves behind ends at the timeout, or with the watcher" {
  is_gone() { ! pgrep -fx "$1"; }
  script "head -c 50000000 /dev/zero | tr '\0' x; event=\$(cat); setsid -f sleep 7000; echo \"\$event\" >>$told"
  notify_with "command: $lab/script, timeout: '0:03'"
  reservectl reserve vision gpu1
  eventually prints 'started vision' kinds_told
  eventually is_gone 'sleep 7000'
  eventually prints 0 sqlite3 -cmd '.timeout 5000' "$database" 'select count(*) from deliveries'
  prints 'started vision' kinds_told
  has "$(tail -n 5 "$lab/watcher.log")" "the rest of the command's output is left out"
  (($(stat -c %s "$lab/watcher.log") < 100000))

  script 'setsid -f sleep 7001'
  policy "notify: {command: $lab/script, timeout: 10}"
  reservectl reserve speech gpu2
  eventually pgrep -fx 'sleep 7001'
  kill -KILL "$(<"$lab/watcher.pid")"
  rm "$lab/watcher.pid"
  eventually is_gone 'sleep 7001'
}

@test "the service leaves a notify command what Node.js needs" {
  unit=$(cat /usr/lib/systemd/system/reservectl-sync.service)
  lacks "$unit" $'\nMemoryDenyWriteExecute'
  has "$unit" $'\nSystemCallErrorNumber=EPERM'
}

@test "a reservation that begins and ends while the watcher is down has its events" {
  notify_with "command: [/usr/bin/tee, -a, $told]"
  stop_watcher
  reservectl reserve vision gpu1 --time 0:02
  eventually prints "" reservectl list -nP
  reservectl weight cpu1 5
  start_watcher
  eventually prints 'started vision ended vision' kinds_told
}

@test "events --follow prints new ones as they come" {
  timeout 60 reservectl events --team guests --follow --json >"$told" 3>&- &
  reservectl reserve vision gpu1
  reservectl reserve guests gpu2
  eventually prints 'started guests' kinds_told
  kill $!
  run -2 reservectl events --team guets
}

@test "the webhook example posts the event, and fails where the hook does" {
  install "$examples/notify-webhook.example" "$lab/script"
  echo 'url = "http://127.0.0.1:8080/hook"' >"$lab/hook.curl"
  notify_with "command: $lab/script $lab/hook.curl"
  reservectl reserve vision gpu1
  eventually prints 'vision now holds gpu1' jq -r .text "$lab/home/posts"
  run ! "$lab/script" <(echo 'url = "http://127.0.0.1:8080/gone"') <<<'{}'
  moved='url = "http://127.0.0.1:8080/moved"'
  run -1 "$lab/script" <(echo "$moved") <<<'{"text": "lost"}'
  has "$output" 'answered 302'
  "$lab/script" <(printf '%s\n' "$moved" location) <<<'{"text": "followed"}'
  prints 'vision now holds gpu1,followed' jq -rs 'map(.text) | join(",")' "$lab/home/posts"
}

@test "the mail example writes to the team, and keeps an event's text in the body" {
  install "$examples/notify-mail.example" "$lab/script"
  echo 'url = "smtp://127.0.0.1:2525"' >"$lab/mail.curl"
  printf '\xef\xbb\xbfVision  lead@lab.example, pi@lab.example\r\n\r\nspeech other@lab.example\r\n* hpc@lab.example' >"$lab/addresses"
  notify_with "command: $lab/script $lab/mail.curl hpc@lab.example $lab/addresses"
  reservectl reserve vision gpu1
  scontrol update NodeName=gpu1 State=DRAIN Reason=$'fan\nBcc: x@lab.example'
  eventually grep 'Bcc: x' "$lab/home/mail"
  mail=$(tr -d '\r' <"$lab/home/mail")
  same "$(grep -oP '^RCPT TO:<\K\w+' <<<"$mail" | sort -u | xargs)" 'hpc lead pi'
  eventually prints 2 grep -cE '^Message-ID: <reservectl\.[0-9]+\.[0-9]+@lab\.example>' "$lab/home/mail"
  has "$mail" 'Subject: [reservectl] node_down: vision gpu1'
  has "$mail" "vision's gpu1 is drained (fan"
}
