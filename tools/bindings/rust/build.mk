# SPDX-License-Identifier: MIT
# The Rust crate, built with Debian's toolchain and crates. Users need only cargo.

RUST_DIR := tools/bindings/rust
RUST_CARGO := cd $(RUST_DIR) && ./cargo --quiet

.PHONY: rust-packages rust-dist bench-rust lint-rust clean-rust

rust-packages:
	@tools/vm/need build-essential cargo rustc librust-autocfg-dev librust-cc-dev \
		librust-libc-dev librust-slab-dev librust-futures-core-dev \
		librust-pin-project-lite-dev librust-tokio-dev librust-tokio-util-dev

rust-dist: rust-packages ## build the Rust crate's package, in build/rust
	$(RUST_CARGO) package --allow-dirty --no-verify --no-metadata
	cp $(O)/rust/target/package/tickwheel-$(VERSION).crate $(O)/rust/

bench-rust: rust-packages ## measure the Rust crate beside tokio's timers (METERS)
	@$(RUST_DIR)/bench $(METERS)

lint-rust: rust-packages ## check the Rust crate with rustfmt and clippy
	@tools/vm/need rustfmt rust-clippy
	$(RUST_CARGO) fmt --check -- tests/suite/ported.rs tests/outside/*.rs
	$(RUST_CARGO) clippy --quiet --all-targets --all-features -- --deny warnings
	$(RUST_CARGO) clippy --quiet -- --deny warnings

clean: clean-rust
clean-rust:
	rm -rf $(O)/rust $(RUST_DIR)/Cargo.lock
