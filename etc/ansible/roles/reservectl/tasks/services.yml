---
- name: See which services run with old files
  ansible.builtin.script:
    cmd: >-
      is-older {{ item }} /etc/default/reservectl /etc/systemd/system/{{ item }}.service
      /etc/systemd/system/{{ item }}.service.d/database.conf
      {{ (reservectl_own_files[item]) | map('quote') | join(' ') }}
  vars:
    reservectl_own_files:
      reservectl-sync: ["{{ reservectl_command }}"]
      reserve-web: ["{{ reservectl_prefix }}/sbin/reserve-web", "{{ reservectl_token_file }}", "{{ reservectl_read_token_file }}"]
  loop: "{{ reservectl_services }}"
  register: reservectl_ages
  check_mode: false
  changed_when: false

# Two releases must not run side by side. The next task starts it again, after the watcher.
- name: Stop an old reserve-web
  ansible.builtin.systemd: {name: reserve-web, state: stopped}
  when: reservectl_plugin != 'outdated' and reservectl_web | bool and reservectl_ages.results[-1].stdout | trim == 'older'

# Not before slurmctld: a new watcher migrates the database, to a format that the old plugin cannot read.
- name: Start or restart the services
  ansible.builtin.systemd:
    name: "{{ item.item }}"
    enabled: true
    state: "{{ 'restarted' if item.stdout | trim == 'older' else 'started' }}"
    daemon_reload: "{{ item.stdout | trim != 'newer' }}"
  loop: "{{ reservectl_ages.results }}"
  loop_control: {label: "{{ item.item }}"}
  when: reservectl_plugin != 'outdated'

- name: Stop reserve-web, if it is not wanted
  ansible.builtin.systemd: {name: reserve-web, enabled: false, state: stopped}
  when: not reservectl_web | bool

- name: See that reserve-web listens
  ansible.builtin.shell:
    cmd: |
      set -o pipefail
      ss -Hlxtp | grep "pid=$(systemctl show --value -p MainPID reserve-web)," ||
        { journalctl -q -n 5 -u reserve-web >&2; exit 1; }
    executable: /bin/bash
  register: reservectl_listening
  until: reservectl_listening.rc == 0
  retries: 10
  delay: 2
  changed_when: false
  when: reservectl_web | bool and reservectl_plugin in ['current', 'unloaded']
