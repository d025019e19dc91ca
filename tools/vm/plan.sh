# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# Which tests run where: plan_MODE starts the jobs of "suite MODE". A job or a test that is
# marked "slow" is left out of "make test", and runs in "make test-rest".

plan_check() {
	native native host
	native local local TW_HOME=local
	native served served tools/vm/with-server
}

# The longest jobs come first, so that the last ones end close together.
plan_test() {
	slow guest debug 'kunit kernels debug'
	guest 6.12 'kernels two-kernels'
	guest 6.12:large stock -m 3G
	slow guest 6.12:icount icount --icount --driver 'null_blk nr_devices=0'
	slow guest 6.12:disk disk -c 1 --disk 100M --driver dm-flakey
	slow boots 6.12:power boots
	# With a second emulated CPU, QEMU takes a minute to resume from a suspend.
	slow guest debug:one-cpu one-cpu -c 1
	plan_check
}

plan_all() {
	slow other_kernels
	plan_test
}

plan_matrix() {
	other_kernels
	guest 6.12 'kernels two-kernels'
}

# The command's tests depend on a kernel only for its system calls, so the oldest one is enough.
other_kernels() {
	guest 5.10 'kernels two-kernels'
	guest 7.3 kernels
	guest 6.12-rt kernels
	guest 6.1 kernels
	guest arm64 kernels
	compile clang
	compile i386
	compile backport
	# Debian's kernels lack KUnit, so its tests are only compiled for the oldest and the newest.
	compile 5.10:kunit TICKWHEEL_KUNIT=y KBUILD_MODPOST_WARN=1
	compile 7.3:kunit TICKWHEEL_KUNIT=y KBUILD_MODPOST_WARN=1
}

plan_soak() {
	local kernel

	for kernel in debug kcsan; do
		guest "$kernel:soak" soak -c 4 -t $((TW_SOAK_SECONDS * 2 + 1200))
		# A race needs the host's CPUs to itself.
		wait
	done
	boots 6.12:power boots TW_CUTS="${TW_CUTS:-200}"
	native native:soak long
}

# KUnit is left out, because it runs its own copy of the wheel and not the module's.
plan_coverage() {
	# shellcheck disable=SC2016,SC2034 # the guest expands it
	local epilogue='for f in $(find /sys/kernel/debug/gcov -name "*.gcda"); do
		to=/out/${f##*/module/}; mkdir -p ${to%/*}; cat $f >$to; done'

	rm -rf "$LOGS"/{gcov,coverage.txt}
	guest debug:gcov 'kernels two-kernels debug' --gcov --out "$LOGS/gcov"
	wait
	job coverage lines check_coverage
}

count_lines() {
	local objects=$BUILD/kbuild/debug-gcov/module

	need gcovr
	find "$objects" -name '*.gcda' -delete
	cp -r "$LOGS"/gcov/. "$objects" &&
		gcovr --root "$objects" --filter module/ --fail-under-line 90 \
			--object-directory "$objects" --output "$LOGS/coverage.txt" "$objects"
}

check_coverage() {
	one_case lines "the selftests reach 90% of the module's lines" count_lines
	cat "$LOGS/coverage.txt"
}
