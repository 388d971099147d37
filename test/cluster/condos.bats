#!/usr/bin/env bats
# Imports of the layouts that sites have, judged by what Slurm lets each user reach before and after.
# bats file_tags=default_timings

# shellcheck source=reservation_helpers.bash
source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

submitters=(alice:vision bob:lab carol:speech dave:guests erin:vision erin:speech)

setup_file() {
  echo everyone:x:7005:alice,bob,carol,dave,erin >>/etc/group
  configure_cluster
  configure_accounting
  # Else Slurm queues for ever a job whose account a partition does not allow.
  add_to_slurm_conf EnforcePartLimits=ANY PreemptType=preempt/partition_prio PreemptMode=REQUEUE
  start_reserving_cluster
  sacctmgr -i add qos general,eyes
  # Before bob is added: until it restarts, 24.11 would not pass this on to a sub-account's user.
  sacctmgr -i modify account vision,speech,guests set QOS+=general
  sacctmgr -i add account lab parent=vision
  sacctmgr -i add user bob account=lab
  sacctmgr -i modify user bob set DefaultAccount=lab
  sacctmgr -i delete user bob account=vision
  sacctmgr -i modify account vision set QOS+=eyes
}
setup() {
  cd "$BATS_TEST_TMPDIR" || return
  policy
  echo '{teams: [], reservations: []}' | reservectl apply -f - --prune
}
teardown() { finish_test; }

# partitions LINE...: each without "PartitionName=". They become the cluster's, and partitions.conf.
partitions() {
  local line
  cancel_all_jobs
  sinfo -ah -o %R | xargs -n 1 scontrol delete PartitionName
  printf 'PartitionName=%s\n' "$@" >partitions.conf
  for line; do xargs scontrol create <<<"PartitionName=$line"; done
  reservectl sync
}

# For each submitter and partition, how many nodes Slurm gives a job that takes all that it can.
real_reach() {
  local each partition qos nodes
  for partition in $(sinfo -ah -o %R); do
    qos=$(scontrol show partition "$partition" | grep -oP 'AllowQos=\K(?!ALL)\w+' || echo normal)
    for each in "${submitters[@]}"; do
      nodes=$(as "${each%:*}" sbatch --test-only -A "${each#*:}" -p "$partition" -q "$qos" -N1-6 --wrap true 2>&1 |
        grep -oP 'on nodes \K\S+' | xargs -r scontrol show hostnames | wc -l)
      echo "$partition $each $nodes"
    done
  done
}

# Those counts from before and after, in the form of the impact's usable_nodes.
real_table() {
  local each
  for each in "${submitters[@]}"; do
    reservectl why --user "${each%:*}" --json |
      jq --arg who "$each" '{($who): .accounts[] | select(.account == ($who | split(":")[1])) | .teams}'
  done | jq -s add >teams.json
  paste -d' ' before after | jq -Rnc --slurpfile teams teams.json '
    def range_of(count): map(count) | {least: min, most: max};
    [inputs | split(" ") | {partition: .[0], was: (.[2] | tonumber), is: (.[5] | tonumber),
                            team: ($teams[0][.[1]] | if . == [] then null else .[] end)} | select(.was > 0)] |
    group_by([.partition, .team])[] |
    {partition: .[0].partition, team: .[0].team, before: range_of(.was), after: range_of(.is), locked_out: any(.is == 0)}'
}

# move_over [OPTION...]: imports and applies, and holds the figures of both against Slurm's.
move_over() {
  reservectl import partitions "$@" >manifest.yaml 2>import.err
  same "$(reservectl import partitions partitions.conf "$@" 2>&1 | sort)" "$(sort manifest.yaml import.err)"
  real_reach >before
  reservectl apply -f manifest.yaml --json >applied.json 2>apply.err
  real_reach >after
  same "$(jq -c '.impact.usable_nodes | sort_by([.partition, .team])[]' applied.json)" "$(real_table)"
  has "$(<import.err)" 'PARTITION  BEFORE  AFTER  WHO'
  same "$(grep '^  ' apply.err)" "$(grep '^  ' import.err)"
}

holdings() { reservectl list -nP | cut -d'|' -f1,2 | paste -sd' '; }
lockouts() { paste -d' ' before after | awk '$3 > 0 && $6 == 0 {print $1, $2}' | paste -sd,; }

@test "an operators' partition over every node owns nothing, and exempt keeps it whole" {
  partitions 'main Nodes=cpu[1-2],gpu[3-4] Default=YES' 'vision Nodes=gpu[1-2] AllowAccounts=vision' \
    'all Nodes=ALL AllowAccounts=speech Hidden=YES'
  move_over
  same "$(holdings)" 'vision|gpu[1-2]'
  prints "" lockouts
  has "$(<import.err)" 'exempt: {partitions: [all]}'
  same "$(reach alice)" 'cpu[1-2],gpu[3-4]'
  same "$(reach carol -p all)" 'cpu[1-2],gpu[3-4]'
  policy 'exempt: {partitions: [all]}'
  same "$(reach carol -p all)" "$all_nodes"
  finds_no locked-out
}

@test "a group that everyone is in owns nothing, and its preemptable partition is for scavengers" {
  partitions 'spare Nodes=ALL AllowGroups=everyone Default=YES PriorityTier=1 PreemptMode=REQUEUE' \
    'small Nodes=cpu1 AllowGroups=vision,speech,guests' \
    'vision Nodes=gpu[1-2] AllowGroups=vision PriorityTier=10' 'speech Nodes=gpu[3-4] AllowGroups=speech PriorityTier=10'
  policy "$(reservectl import partitions 2>&1 >/dev/null | grep -o 'scavenge: .*')"
  move_over
  same "$(holdings)" 'speech|gpu[3-4] vision|gpu[1-2]'
  same "$(<after)" "$(<before)"
  lacks "$(<import.err)" warning
}

@test "a QOS that every account has owns nothing" {
  partitions 'general Nodes=cpu[1-2],gpu3 AllowQOS=general' 'vision Nodes=gpu[1-2] AllowQOS=eyes'
  move_over
  same "$(holdings)" 'vision|gpu[1-2]'
  same "$(<after)" "$(<before)"
  sacctmgr dump lab file=lab.cfg
  same "$(reservectl import coldfront lab.cfg | grep '^  - ')" "$(grep '^  - ' manifest.yaml)"
}

@test "each name that is gone gets a note, and the teams hold their nodes" {
  partitions 'vision Nodes=gpu[1-2] AllowAccounts=vision' 'speech Nodes=gpu[3-4] AllowGroups=speech'
  sed -i 's/=vision$/&,course2019/; s/=speech$/&,left_lab/' partitions.conf
  echo 'PartitionName=old Nodes=cpu1 AllowGroups=closed_lab' >>partitions.conf
  reservectl import partitions partitions.conf 2>import.err | reservectl apply -f -
  same "$(holdings)" 'speech|gpu[3-4] vision|gpu[1-2]'
  has "$(<import.err)" 'team vision: the account course2019 does not exist'
  has "$(<import.err)" 'team speech: the group left_lab does not exist'
  has "$(<import.err)" 'team old is left out with its nodes'
}

@test "losing a partition is loud before, while and after it is applied, and --skip shows its effect" {
  partitions 'main Nodes=gpu[1-4] Default=YES' 'vision Nodes=gpu[1-2] AllowGroups=vision' \
    'speech Nodes=gpu[3-4] AllowGroups=speech'
  loud='warning: LOCKED OUT of partition main (the default): users in no team will have no node there'
  move_over
  same "$(lockouts)" 'main dave:guests'
  has "$(<import.err)" "$loud"
  has "$(<apply.err)" "$loud"
  has "$(finds locked-out)" 'partition main (the default) has no node for users in no team'

  echo '{teams: [], reservations: []}' | reservectl apply -f - --prune
  move_over --skip speech
  prints "" lockouts
  has "$(<import.err)" 'main*      4       2      users in no team'
  finds_no locked-out
}

@test "partition associations show the owners, and with none the import says so" {
  partitions 'shared Nodes=ALL Default=YES PriorityTier=10' 'talk Nodes=gpu[3-4] PriorityTier=50'
  has "$(reservectl import partitions 2>&1 >/dev/null)" 'no owner was found: everyone may use partitions'
  sacctmgr -i add user carol,erin account=speech partition=talk
  finds_an_owner() { reservectl import partitions | grep -F '{name: talk, accounts: [speech]'; }
  eventually finds_an_owner
  move_over
  same "$(holdings)" 'talk|gpu[3-4]'
  has "$(<import.err)" 'LOCKED OUT of partition talk: users in no team'
  has "$(reservectl check -nP || true)" 'advice|locked-out|partition talk has no node for users in no team'
}
