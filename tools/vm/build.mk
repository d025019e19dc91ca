# SPDX-License-Identifier: GPL-2.0
# Everything that runs in a guest. The host's kernel is never touched.

KERNEL ?= 6.12
DEMO := $(O)/demo/million

.PHONY: demo shell test test-matrix soak coverage lint toolchain guest-programs

toolchain:
	@tools/vm/need build-essential

# A make of its own, so that the compiler is there first and the build is quiet and parallel.
build_quietly = @echo '==> building $(1)' && \
	$(MAKE) -s $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc)) $(1)

guest-programs: toolchain
	+$(call build_quietly,lib cli examples selftests)

$(DEMO): $(O)/obj/tools/vm/demo/million.o $(LIB_A)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^

demo: toolchain ## watch the module work in a throwaway guest
	+$(call build_quietly,cli $(DEMO))
	@echo '==> booting Linux $(KERNEL) in QEMU'
	@tools/vm/run -k $(KERNEL) --add $(DEMO):/bin/million --add tools/vm/demo/tour:/bin/tour -- tour

shell: toolchain ## get a prompt in a guest with the module loaded
	+$(call build_quietly,cli)
	@echo '==> booting Linux $(KERNEL) in QEMU; try "tickwheel after 1s", leave with "exit"'
	@tools/vm/run -k $(KERNEL) -m 2G

test: guest-programs ## run KUnit and the selftests, on a debug and a stock kernel
	@tools/vm/suite test

test-matrix: guest-programs ## test on 5.10 to 7.3; compile for i386, arm64 and with clang
	@tools/vm/suite matrix

soak: guest-programs ## race for ten minutes, under KASAN and under KCSAN
	@tools/vm/suite soak

coverage: guest-programs ## measure the module's line coverage; fail under 90%
	@tools/vm/suite coverage

lint: toolchain ## check style, types and compiler warnings
	@.ci/lint
