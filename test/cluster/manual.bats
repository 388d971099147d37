#!/usr/bin/env bats
# The manual, --help, completion and the example files.
# bats file_tags=slow, any_release, needs:zsh, needs:sudo

source "$BATS_TEST_DIRNAME/reservation_helpers.bash"

docs=$BATS_TEST_DIRNAME/../../docs

setup_file() {
  configure_cluster
  configure_accounting
  add_to_slurm_conf FirstJobId=812 'PartitionName=admin Nodes=cpu1' 'PartitionName=beta Nodes=gpu4 AllowAccounts=guests'
  start_reserving_cluster
  sacctmgr -i add account optics,geo
  eventually reservectl team set beta --accounts optics,geo
  submit bob -H
  reservectl reserve guests cpu1 --time 30-0
  start_watcher
  for change in {3..41}; do reservectl weight cpu2 "$change"; done
  mount -t tmpfs tmpfs /var/backups
  reservectl backup /var/backups/reserve.db
  cp /var/backups/reserve.db "$lab/start.db"
}

# What the examples take for granted.
set_the_scene() {
  cd "$BATS_TEST_TMPDIR" || return
  scontrol update NodeName=gpu4 State=RESUME 2>/dev/null || true
  rm "$database"
  reservectl restore "$lab/start.db"
  mkdir -p old
  cp "$slurm_conf" old
  reservectl export >site.yaml
  sacctmgr dump lab file=hpc.cfg
}

# Reads lines, and runs those that are commands of ours.
run_examples() {
  local line
  while read -r line; do
    line=${line#[#\$] }
    [[ $line =~ ^(reservectl|scontrol)\  && $line != *--watch* && $line != */var/lib/coldfront* ]] || continue
    echo "running: $line"
    bash -o pipefail -c "$line" </dev/null >output 2>&1 || { cat output && return 1; }
  done
}

@test "the commands in the manual work" {
  for page in "$docs"/../README.md "$docs"/*.md; do
    set_the_scene &>/dev/null
    awk '/^```/ {inside = !inside} inside' "$page" | run_examples
  done
}

@test "the examples in --help work, and the manual has every command" {
  mapfile -t commands < <(reservectl --help | grep -oP '^  \K[a-z]+( [a-z]+)?(?=  )')
  ((${#commands[@]} > 20))
  for command in "${commands[@]}"; do
    # shellcheck disable=SC2086 # one word or two
    while read -r example; do
      set_the_scene &>/dev/null
      [[ $command != retire ]] || scontrol update NodeName=gpu4 State=DRAIN Reason=retiring
      run_examples <<<"$example"
    done < <(reservectl $command --help | sed '1,/^Examples:/d; /^$/d')
    grep -qF "\`$command" "$docs/commands.md"
    grep -qF ".SS $command" /usr/share/man/man1/reservectl.1
  done
}

@test "every link in the manual leads somewhere" {
  for page in "$docs"/../{README,CHANGELOG}.md "$docs"/*.md; do
    while IFS='#' read -r file anchor; do
      target=${file:+${page%/*}/$file}
      ls "${target:=$page}"
      [[ -z $anchor ]] || grep '^#' "$target" | tr -d "\`#,'?" | tr 'A-Z ' 'a-z-' | grep -qx -- "-$anchor"
    done < <(grep -oP '\]\(\K(?!http)[^)]+' "$page")
  done
}

@test "bash completes commands, options, teams and nodes" {
  # shellcheck source=../../etc/completion/reservectl.bash
  source /usr/share/bash-completion/completions/reservectl
  offers() {
    COMP_WORDS=(reservectl "$@") COMP_CWORD=$#
    _reservectl
    echo "${COMPREPLY[*]}"
  }
  same "$(offers res)" 'reserve restore'
  same "$(offers team '')" 'add drop list remove rename set'
  same "$(offers reserve vi)" vision
  same "$(offers reserve --reason x vision cpu1,g)" 'cpu1,gpu1 cpu1,gpu2 cpu1,gpu3 cpu1,gpu4'
  same "$(offers reserve vision gpu1 --running '')" 'leave requeue'
  same "$(offers nodes --fr)" --free
}

@test "zsh completes too" {
  # shellcheck disable=SC2016 # for zsh
  same "$(zsh -fc 'compadd() { print -- ${(P)2} }; words=(reservectl release sp); CURRENT=3
    source /usr/share/zsh/site-functions/_reservectl')" speech
}

@test "colour goes only to a terminal" {
  never_prints $'\e' reservectl reserve speech cpu2 --dry-run
  has "$(TERM=xterm script -qc 'reservectl reserve speech cpu2 --dry-run' /dev/null)" $'\e[32m+ speech'
  TERM=xterm NO_COLOR=1 never_prints $'\e' script -qec 'reservectl reserve speech cpu2 --dry-run' /dev/null
}

@test "the sudoers example lets an operator reserve under her own name, and no more" {
  install -D -m 440 /usr/share/doc/reservectl/examples/sudoers.example /etc/sudoers
  echo 'Defaults !authenticate, !pam_acct_mgmt, !pam_session, !pam_setcred' >>/etc/sudoers
  echo operators:x:7009:carol >>/etc/group
  chown root /usr/bin/sudo /usr/libexec/sudo/*
  chmod 4755 /usr/bin/sudo
  as carol sudo -u slurm reservectl reserve speech cpu2
  has "$(reservectl history --last 1)" carol
  as carol sudo -u slurm reservectl update "$(reservectl list speech -nP | cut -d'|' -f8)" --no-lend
  run ! as carol sudo -u slurm reservectl backup /tmp/copy
  run ! as dave sudo -u slurm reservectl release speech cpu2
}

@test "--version names the Slurm release" {
  for program in reservectl reserve-gate reserve-web; do
    has "$($program --version)" "(Slurm $(sinfo --version | cut -d' ' -f2))"
  done
}
