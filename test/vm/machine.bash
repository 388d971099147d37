# shellcheck shell=bash
# A virtual machine under QEMU's software emulation. Its only link is ssh, from this machine's loopback.
# shellcheck disable=SC2154 # vm_dir comes from test/run vm

# make_disk TREE: an image of it, which lets our key in.
make_disk() {
  rm -f "$vm_dir"/{key,key.pub,disk.img}
  ssh-keygen -q -t ed25519 -N '' -f "$vm_dir/key"
  as_root install -D -m 600 "$vm_dir/key.pub" "$1/root/.ssh/authorized_keys"
  as_root cat "$1/vmlinuz" | cat >"$vm_dir/kernel"
  as_root cat "$1/initrd.img" | cat >"$vm_dir/initrd"
  touch "$vm_dir/disk.img"
  quietly as_root mkfs.ext4 -q -d "$1" "$vm_dir/disk.img" 8G
}

in_vm() {
  ssh -F none -i "$vm_dir/key" -p "$(<"$vm_dir/port")" -o BatchMode=yes -o IdentitiesOnly=yes -o LogLevel=ERROR \
    -o StrictHostKeyChecking=no -o UserKnownHostsFile=/dev/null -o ConnectTimeout=20 root@127.0.0.1 "$@"
}

# wait_for_boot [ID]: for one that is not the boot with this id, and until systemd has started everything.
wait_for_boot() {
  local deadline=$((SECONDS + 900)) boot
  until boot=$(boot_id 2>/dev/null) && [[ $boot != "${1:-}" ]]; do
    kill -0 "$qemu" || fail "QEMU has ended."
    ((SECONDS < deadline)) || fail "The machine did not boot. See $vm_dir/console.log."
    sleep 1
  done
  # The tests say which units have failed.
  in_vm -n systemctl is-system-running --wait >/dev/null || true
}

boot_id() { in_vm -n cat /proc/sys/kernel/random/boot_id; }

# Boots the disk as make_disk left it: what the machine writes is gone when it stops.
start_vm() {
  local port=22022
  while [[ -n $(ss -Hltn "sport = :$port") ]]; do port=$((port + 1)); done
  echo "$port" >"$vm_dir/port"
  setpriv --pdeathsig KILL qemu-system-x86_64 -accel tcg -cpu qemu64 -smp 2 -m 4096 -nodefaults -display none \
    -serial "file:$vm_dir/console.log" -device virtio-rng-pci \
    -kernel "$vm_dir/kernel" -initrd "$vm_dir/initrd" -append 'root=/dev/vda rw console=ttyS0 mitigations=off' \
    -drive "file=$vm_dir/disk.img,format=raw,if=virtio,snapshot=on" \
    -nic "user,model=virtio-net-pci,restrict=on,ipv6=off,hostfwd=tcp:127.0.0.1:$port-:22" &
  qemu=$!
  wait_for_boot
}

reboot_vm() {
  local boot
  boot=$(boot_id)
  # The connection may drop before it answers.
  in_vm -n systemctl reboot || true
  wait_for_boot "$boot"
}

stop_vm() {
  kill "$qemu"
  wait "$qemu" || true
}
