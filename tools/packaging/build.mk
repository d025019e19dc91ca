# SPDX-License-Identifier: GPL-2.0
# These rules install, uninstall and package tickwheel.

PREFIX ?= /usr/local
LIBDIR ?= $(PREFIX)/lib
INSTALL_ENV = VERSION='$(VERSION)' PREFIX='$(PREFIX)' LIBDIR='$(LIBDIR)' DESTDIR='$(DESTDIR)' \
	KVER='$(KVER)' O='$(O)'
TARBALL := $(O)/tickwheel-$(VERSION).tar.gz

.PHONY: install uninstall dist deb test-install

install: lib cli ## install everything and load the module (PREFIX, LIBDIR, DESTDIR, KVER)
	@$(INSTALL_ENV) tools/packaging/install install

uninstall: ## unload the module and undo "make install"
	@$(INSTALL_ENV) tools/packaging/install uninstall

dist: ## make the source tarball
	@tools/packaging/dist $(VERSION) $(TARBALL)

deb: dist ## build the Debian packages
	@tools/packaging/deb $(VERSION) $(TARBALL) $(O)/deb

test-install: ## install into throwaway Debian roots and boot them (as root; STAGES)
	@tools/packaging/test/run $(STAGES)
