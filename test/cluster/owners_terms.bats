#!/usr/bin/env bats
# What writes, check, setup and import say on a site that keeps a partition for an owner, and has limits.

# shellcheck source=reservation_helpers.bash
source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

setup_file() {
  configure_cluster
  configure_accounting
  sed -i 's/^PartitionName=main.*/PartitionName=main Nodes=cpu[1-2],gpu[2-4] Default=YES MaxTime=2:00:00/' "$slurm_conf"
  add_to_slurm_conf AccountingStorageEnforce=associations,qos,limits \
    'PartitionName=vision Nodes=gpu1 AllowAccounts=vision MaxTime=14-0 TRESBillingWeights="CPU=0.5"'
  start_reserving_cluster
  sacctmgr -i add qos general MaxTRESPerUser=cpu=64
  sacctmgr -i add qos private MaxJobsPerUser=7
  sacctmgr -i modify account speech set GrpTRES=gres/gpu=4
  eventually scontrol update PartitionName=main QOS=general
  eventually scontrol update PartitionName=vision QOS=private
}
setup() { clean_slate 'replace_after: 0:01' 'stand_in_percent: 100'; }
teardown() { finish_test; }

run_commands_in() { sed -n 's/^#.*[: ] sacctmgr \(add\|modify\)/\1/p' | grep -v ';' | xargs -rL1 sacctmgr -i; }

@test "a loan that its borrower cannot reach is refused, and why does not promise such a node" {
  reservectl reserve vision gpu1
  run -2 reservectl loan gpu1 --to speech --time 1:00:00
  has "$output" 'speech cannot use gpu1: it is only in partition vision'
  has "$output" 'add gpu1 to the Nodes of partition main'
  prints vision bash -c "reservectl list -nP | cut -d'|' -f1"

  run -0 reservectl reserve speech gpu1 --from vision
  has "$output" 'speech cannot use gpu1'
  finds out-of-reach
  has "$(reservectl why --user carol)" 'But gpu1 is in no partition that Slurm lets it into.'
  same "$(reservectl why --user carol --json | jq -r '.accounts[0].may_use')" ''
}

@test "a failed node gets a stand-in that the team can reach, with the features that it had" {
  reservectl reserve vision gpu1 --replace-down
  reservectl feature add gpu1 fast
  start_watcher
  scontrol update NodeName=gpu1 State=DRAIN Reason=test
  eventually has_event stand_in vision gpu2
  has "$(new_events)" 'It is not in partition vision, so jobs get it through main'
  same "$(ran_on "$(submit alice -C fast)")" gpu2
  scontrol update NodeName=gpu1 State=RESUME
  eventually never_prints fast node_field gpu2 AvailableFeatures
  reservectl feature remove gpu1 fast
}

@test "a limit below what a team gets is named, and setup's commands lift it" {
  run -0 reservectl reserve speech 'gpu[3-4]'
  has "$output" 'speech can use only 4 of its 8 GPUs at once: account speech has GrpTRES=gres/gpu=4'
  finds limit
  reservectl release speech gpu4
  finds_no limit
  reservectl reserve guests gpu4
  has "$(reservectl loan gpu4 --to speech --time 60-0 2>&1)" 'speech can use only 4 of its 8 GPUs'

  policy 'own_qos: owner'
  has "$(finds own-qos)" 'Slurm has no QOS owner'
  same "$(as carol timeout 30 srun printenv SLURM_JOB_QOS)" normal
  has "$(reservectl setup)" 'sacctmgr add qos owner UsageFactor=0 Flags=PartitionTimeLimit,OverPartQOS GrpTRES=gres/gpu=1000000000 MaxTRESPerUser=cpu=1000000000 MaxWall=30-00:00:00'
  reservectl setup | run_commands_in
  eventually finds_no own-qos
  finds_no limit
  same "$(as carol timeout 30 srun -N2 --gres=gpu:4 -t 20-0 printenv SLURM_JOB_QOS | sort -u)" owner
  run reservectl check -nP
  has "$output" 'still count towards GrpTRES=gres/gpu=4 of account speech'
  has "$output" 'sacctmgr modify qos normal set MaxTRESPerAccount=gres/gpu=4; sacctmgr modify account where name=speech cluster=lab set GrpTRES=gres/gpu=-1'
  has "$output" 'still count towards MaxTRESPerUser=cpu=64 of QOS general of partition main'

  # A partition that would refuse the QOS must not keep the team from its nodes.
  scontrol update PartitionName=main AllowQOS=normal
  reservectl sync
  has "$(finds own-qos)" 'Set AllowQOS=normal,owner'
  same "$(as carol timeout 30 srun printenv SLURM_JOB_QOS)" normal
  scontrol update PartitionName=main AllowQOS=ALL
}

@test "import proposes the QOS for an owner's partition, which can then go" {
  notes=$(reservectl import partitions)
  has "$notes" 'sacctmgr add qos vision-own UsageFactor=0.5 Flags=PartitionTimeLimit,OverPartQOS MaxJobsPerUser=7 MaxWall=14-00:00:00'
  has "$notes" 'partition vision can go once the mode is enforce, partition main has gpu1'
  run_commands_in <<<"$notes"
  eventually bash -c 'reservectl import partitions | grep "own_qos: vision-own"'
  reservectl import partitions | reservectl apply -f -
  scontrol update PartitionName=main Nodes=ALL
  scontrol delete PartitionName=vision
  reservectl setup | run_commands_in
  eventually finds_no own-qos
  reservectl sync
  same "$(as alice timeout 30 srun -t 14-0 printenv SLURM_JOB_QOS SLURM_JOB_NODELIST | xargs)" 'vision-own gpu1'
}
