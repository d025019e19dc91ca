# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# How QEMU is started, and whether it may use KVM.

QEMU=(qemu-system-x86_64 -nodefaults -display none -nic none -no-reboot)
# With five-level paging, KASAN can misread an address while a booting CPU is identified.
# shellcheck disable=SC2034 # for the scripts that source this
EMULATED_CPU=max,la57=off

# /dev/kvm can open and still hang its guests. With no root file system a
# kernel that works ends in a panic, which makes QEMU exit.
kvm_boots() {
	local log

	log=$(timeout -k 1 10 "${QEMU[@]}" -accel kvm -cpu host -smp 2 -m 512M -serial stdio \
		-kernel "$1" -append 'console=ttyS0 panic=-1' </dev/null 2>&1) &&
		[[ $log = *'Unable to mount root'* ]]
}

# qemu_accelerator VMLINUZ: print kvm or tcg. The answer is cached until the host reboots.
qemu_accelerator() {
	local verdict

	verdict=$CACHE/accelerator-$(</proc/sys/kernel/random/boot_id)
	if [ -n "${TICKWHEEL_ACCEL:-}" ]; then
		echo "$TICKWHEEL_ACCEL"
	elif [ ! -w /dev/kvm ] || ! grep -qwE 'vmx|svm' /proc/cpuinfo; then
		echo tcg
	elif [ -s "$verdict" ]; then
		cat "$verdict"
	else
		rm -f "$CACHE"/accelerator-*
		if kvm_boots "$1"; then echo kvm; else echo tcg; fi | tee "$verdict"
	fi
}

# An emulated guest reads the host's TSC, and on a busy host it can measure the
# rate wrong by several times. Print the kernel argument that tells it instead:
# on x86 the host's BogoMIPS are twice that rate in MHz.
qemu_tsc_rate() {
	[ "$(uname -m)" != x86_64 ] ||
		awk '$1 == "bogomips" { printf "tsc_early_khz=%d", $3 * 500; exit }' /proc/cpuinfo
}
