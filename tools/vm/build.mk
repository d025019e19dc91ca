# SPDX-License-Identifier: GPL-2.0
# Everything that runs in a guest. The host's kernel is never touched.

KERNEL ?= 6.12
DEMO := $(O)/demo/million

.PHONY: demo shell check test test-matrix test-all soak coverage lint
.PHONY: toolchain guest-programs selftests-arm64

toolchain:
	@bash -c '. tools/vm/common.sh && host_suite >/dev/null'
	@tools/vm/need build-essential

PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
# A make of its own, so that the compiler is there first and the build is quiet and parallel.
build_quietly = echo '==> building $(1)' && \
	$(MAKE) -s $(PARALLEL) $(1)

guest-programs: toolchain
	+@$(call build_quietly,lib cli examples selftests)

selftests-arm64: toolchain ## cross-build the selftests for the arm64 guest
	@tools/vm/need gcc-aarch64-linux-gnu libc6-dev-arm64-cross \
		gcc-arm-linux-gnueabihf libc6-dev-armhf-cross
	+@root=$$(tools/vm/arm64-libraries) && $(call build_quietly,arm64-programs) O=$(O)/arm64 \
		CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar CC32=arm-linux-gnueabihf-gcc \
		CPPFLAGS="-isystem $$root/usr/include" LDFLAGS="-L$$root/usr/lib/aarch64-linux-gnu"

.PHONY: arm64-programs
arm64-programs: cli $(call selftests_on,kernels)

$(DEMO): $(O)/obj/tools/vm/demo/million.o $(LIB_A)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

demo: toolchain ## watch the module work in a throwaway guest
	+@$(call build_quietly,cli $(DEMO))
	@echo '==> booting Linux $(KERNEL) in QEMU'
	@tools/vm/run -k $(KERNEL) --add $(DEMO):/bin/million --add tools/vm/demo/tour:/bin/tour -- tour

shell: toolchain ## get a prompt in a guest with the module loaded
	+@$(call build_quietly,cli)
	@echo '==> booting Linux $(KERNEL) in QEMU; try "tickwheel after 1s", leave with "exit"'
	@tools/vm/run -k $(KERNEL) -m 2G

SLOW_TESTS = $(addprefix $(O)/selftests/bindings/,rust.sh rust-install.sh python-install.sh)
CHECK_TARGETS = lib cli $(filter-out $(O)/selftests/%,$(SELFTEST_HELPERS)) \
	$(filter-out $(SLOW_TESTS),$(call selftests_on,host local))

check: selftest-list ## run the tests that need no guest and no root; installs nothing
	@echo '==> building the tests'
	+@tools/vm/try-make $(CHECK_TARGETS) >$(O)/selftests/unbuilt
	@printf '%s is slow, and left to "make test"\n' $(SLOW_TESTS) >>$(O)/selftests/unbuilt
	@TICKWHEEL_NO_INSTALL=1 UNBUILT=$(O)/selftests/unbuilt tools/vm/suite check

test: guest-programs ## run those, KUnit and the selftests on a debug and a stock kernel
	@tools/vm/suite test

test-matrix: guest-programs selftests-arm64 ## test on 5.10 to 7.3 and arm64; compile for others
	@tools/vm/suite matrix

test-all: guest-programs selftests-arm64 ## run test and test-matrix as one
	@tools/vm/suite all

soak: guest-programs ## race for ten minutes, under KASAN and under KCSAN
	@tools/vm/suite soak

coverage: guest-programs ## measure the module's line coverage; fail under 90%
	@tools/vm/suite coverage

lint: toolchain ## check style, types and compiler warnings
	@.ci/lint
