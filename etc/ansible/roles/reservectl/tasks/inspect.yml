---
- name: Check the settings
  ansible.builtin.assert:
    that:
      - reservectl_source is truthy
      - reservectl_controllers is truthy
      - reservectl_is_controller or reservectl_is_compute or reservectl_is_login
      - ansible_facts.os_family in ['Debian', 'RedHat']
    quiet: true

- name: Read the system's package names
  ansible.builtin.include_vars: "{{ ansible_facts.os_family }}.yml"

- name: Find Slurm's release and plugins
  ansible.builtin.script:
    cmd: find-slurm {{ reservectl_slurm_prefix | quote }} {{ reservectl_slurm_plugin_dir | quote }}
  register: reservectl_found
  check_mode: false
  changed_when: false

- name: Take the checksum of the source
  ansible.builtin.stat: {path: "{{ reservectl_source }}", follow: true, checksum_algorithm: sha256}
  register: reservectl_source_file
  failed_when: reservectl_source_file.stat.checksum is undefined
  delegate_to: localhost
  vars: {ansible_become: false}

- name: Note what was found
  ansible.builtin.set_fact:
    reservectl_slurm: "{{ reservectl_found.stdout | from_json }}"
    reservectl_installed: false

- name: Name the build that this host needs
  ansible.builtin.set_fact:
    reservectl_build: >-
      {{ ['slurm', reservectl_slurm.release, ansible_facts.distribution | lower,
          ansible_facts.distribution_major_version, ansible_facts.architecture,
          ([reservectl_source_file.stat.checksum] + reservectl_all_cmake_options) | join(' ') | hash('sha256') | truncate(12, true, '', 0)]
         | join('-') }}
    reservectl_is_builder: "{{ reservectl_may_build | bool }}"

# A node's plugins load under every patch release of their series, so it needs no build for its own.
- name: Let a compute node share the first controller's build
  ansible.builtin.set_fact: {reservectl_build: "{{ reservectl_theirs }}"}
  vars:
    reservectl_theirs: "{{ hostvars[reservectl_controllers[0]].reservectl_build | default('') }}"
    reservectl_patch: '(?<=^slurm-\d\d\.\d\d)\.\d+'
  when:
    - not (reservectl_is_controller or reservectl_is_login or reservectl_is_builder)
    - reservectl_theirs | regex_replace(reservectl_patch, '') == reservectl_build | regex_replace(reservectl_patch, '')

- name: Look at the controllers' database
  when: reservectl_is_controller
  block:
    - name: Read the present policy
      ansible.builtin.slurp: {src: "{{ reservectl_policy_file }}"}
      register: reservectl_live_policy
      failed_when: reservectl_live_policy.content is undefined and 'not found' not in reservectl_live_policy.msg | lower

    - name: Look for the database, and for signs of an earlier one
      ansible.builtin.stat: {path: "{{ item }}", get_checksum: false}
      loop:
        - "{{ reservectl_database }}"
        - "{{ reservectl_database }}-fallback"
        - /etc/systemd/system/multi-user.target.wants/reservectl-sync.service
      register: reservectl_traces

    - name: Note whether there is a database
      ansible.builtin.set_fact:
        reservectl_has_database: "{{ reservectl_traces.results[0].stat.exists }}"

    - name: Refuse to replace a lost database with an empty one
      ansible.builtin.fail:
        msg: >-
          reservectl has run here, but there is no {{ reservectl_database }}. Move the database there, restore
          a backup, or run reservectl setup to start with no reservations.
      when: not reservectl_has_database and reservectl_traces.results | selectattr('stat.exists') is truthy

    - name: Refuse two controllers with a database each
      ansible.builtin.fail:
        msg: With two controllers, set database in reservectl_policy to a folder that both have.
      when: reservectl_controllers | length > 1 and reservectl_policy_in_force.database is undefined
