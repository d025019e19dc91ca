# SPDX-License-Identifier: GPL-2.0
# The targets for tests, lint and the demo. They load the module only in guests.

KERNEL ?= 6.12
DEMO := $(O)/demo/million

.PHONY: demo shell check test test-rest test-all test-matrix soak coverage lint
.PHONY: toolchain selftests-arm64

toolchain:
	@bash -c '. tools/vm/common.sh && host_suite >/dev/null'
	@tools/vm/need build-essential zlib1g-dev

PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(or $(JOBS),$(shell nproc)))
# This starts a second make, so that the compiler is installed first, and the build is quiet
# and parallel.
build_quietly = echo '==> building $(1)' && \
	$(MAKE) -s $(PARALLEL) $(1)

selftests-arm64: toolchain ## cross-build the selftests for the arm64 guest
	@tools/vm/need gcc-aarch64-linux-gnu libc6-dev-arm64-cross \
		gcc-arm-linux-gnueabihf libc6-dev-armhf-cross
	+@root=$$(tools/vm/arm64-libraries) && $(call build_quietly,arm64-programs) O=$(O)/arm64 \
		CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar CC32=arm-linux-gnueabihf-gcc \
		CPPFLAGS="-isystem $$root/usr/include" LDFLAGS="-L$$root/usr/lib/aarch64-linux-gnu"

.PHONY: arm64-programs
arm64-programs: cli $(call selftests_on,kernels)

$(O)/musl/root/lib/libcmocka.a: tools/vm/musl-root

$(DEMO): $(O)/obj/tools/vm/demo/million.o $(LIB_A)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

demo: ## watch a job survive two kills, then timers in a process and in a throwaway guest
	@tools/vm/need gcc libc6-dev zlib1g-dev
	+@$(call build_quietly,cli $(DEMO))
	@tools/vm/demo/run $(KERNEL)

shell: toolchain ## get a prompt in a guest with the module loaded and the journal on
	+@$(call build_quietly,cli)
	@echo '==> booting Linux $(KERNEL) in QEMU; try "tickwheel after 1s", leave with "exit"'
	@tools/vm/run -k $(KERNEL) -m 2G --journal

check: ## run the quick tests that need no guest and no root; installs nothing
	+@TICKWHEEL_NO_INSTALL=1 tools/vm/suite check

test: toolchain ## run those, and the quick selftests of the module on Debian's kernel
	+@tools/vm/suite test

test-all: selftests-arm64 ## add the slow tests, KUnit, the debug kernel and test-matrix
	+@tools/vm/suite all

test-rest: selftests-arm64 ## run what test-all adds to test
	+@tools/vm/suite rest

test-matrix: selftests-arm64 ## test on 5.10 to 7.3 and arm64; compile for others
	+@tools/vm/suite matrix

soak: toolchain ## race for ten minutes, under KASAN and KCSAN; cut the power 200 times
	+@tools/vm/suite soak

coverage: toolchain ## measure the module's line coverage; fail under 90%
	+@tools/vm/suite coverage

lint: toolchain ## check style, types and compiler warnings
	@.ci/lint
