PYTHON ?= python3
BIN := .venv/bin
# pip takes a minute or more to unpack the clouds' SDKs, and uv a few seconds.
INSTALL := $(BIN)/uv pip install --quiet --python $(BIN)/python -c requirements.txt --editable
SANDBOX := $(BIN)/python -m tools.sandbox
LEGACY := $(BIN)/python -m tools.legacy
LIVE := tests/live
ADOPTION := tests/adoption
PLATFORM := tests/platform
# Without cached bytecode, each of a deploy's many Python processes compiles the SDKs anew.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: demo platform test test-live test-full lint setup toolchain references bench benchmark

demo: .venv/.core
	@$(BIN)/python -m tools.demo

platform: .venv/.core
	@$(BIN)/python -m tools.platform $(if $(RELEASE),--release $(RELEASE))

test: lint
	$(BIN)/pytest --quiet --numprocesses=auto --dist=loadscope

lint: .venv/.test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports
	$(BIN)/mypy

# The files of one run share a deployment, which the last of them tears down.
test-live: .venv/.test
	$(SANDBOX) --release 2025.10 -- pytest -m 'live and not full' \
		$(LIVE)/test_stored.py $(LIVE)/test_journey.py $(LIVE)/test_operating.py \
		$(LIVE)/test_security.py $(LIVE)/test_guard.py $(LIVE)/test_teardown.py
	$(LEGACY) --nebari 2025.10.1 -- pytest -m 'live and not full' \
		$(ADOPTION)/test_existing.py $(ADOPTION)/test_journey.py $(ADOPTION)/test_undo.py

# The parts are independent, so `make -j` can run them side by side. The longest go first.
PARTS := full-faults full-aws full-existing full-rebuild full-recovery adopt-existing full-sweep
PARTS += full-accidents full-neighbours full-damage
PARTS += full-keycloak full-backup full-gitops full-upgrade
PARTS += full-platform full-platform-newest full-from-release adopt-harden adopt-optional full-optional
PARTS += full-unit full-buckets adopt-aws adopt-newest full-ways full-newest adopt-as-run
PARTS += adopt-oldest full-gcp full-profiles full-types
# A part that has passed is not run again until a file changes, other than the docs, the
# benchmark and the live tests of other parts. No live test file is imported by another.
APART := ':!*.md' ':!docs' ':!tools/benchmark'
APART += $(foreach each,$(LIVE) $(ADOPTION) $(PLATFORM),':!$(each)/test_*.py')
SOURCES := git ls-files -zco --exclude-standard -- $(APART) | xargs -0 cksum; git rev-parse || date
OWN_TESTS = $(MAKE) -n $* | grep -o 'tests/[a-z]*/test_[a-z_]*.py' | xargs cat | cksum
PASSED := .venv/passed/$(shell { $(SOURCES); } 2>/dev/null | cksum | tr ' ' -)

test-full: test $(PARTS:%=$(PASSED)/%)

.PHONY: $(PARTS) always
$(PASSED)/%: always | .venv/.test
	@mkdir -p $(@D); tests=$$($(OWN_TESTS)); \
		grep -qsx "$$tests" $@ || { $(MAKE) $* && echo "$$tests" > $@; }

full-unit: .venv/.test
	$(BIN)/pytest --quiet -m full --ignore=$(LIVE) --ignore=$(ADOPTION) --ignore=$(PLATFORM) \
		--ignore=tests/test_types.py

full-types: .venv/.test
	$(BIN)/pytest --quiet -m full tests/test_types.py

full-existing: .venv/.test
	$(SANDBOX) --release 2025.10 -- pytest -m live \
		$(LIVE)/test_journey.py $(LIVE)/test_operating.py $(LIVE)/test_guard.py \
		$(LIVE)/test_existing.py $(LIVE)/test_object_storage_switch.py $(LIVE)/test_identity.py \
		$(LIVE)/test_teardown.py $(LIVE)/test_cluster_lost.py

full-recovery: .venv/.test
	$(SANDBOX) --release 2025.10 -- pytest -m live \
		$(LIVE)/test_recovery.py $(LIVE)/test_charts.py $(LIVE)/test_volumes.py

full-accidents: .venv/.test
	$(SANDBOX) --release 2025.10 -- pytest -m live $(LIVE)/test_accidents.py

# DAMAGE_SEEDS says how many sequences to run.
full-damage: .venv/.test
	$(SANDBOX) --release 2025.10 -- env DAMAGE_SEEDS=$(or $(DAMAGE_SEEDS),3) \
		pytest -m live --verbose $(LIVE)/test_random_damage.py

full-neighbours: .venv/.test
	$(SANDBOX) --release 2026.3 --staging -- pytest -m live $(LIVE)/test_neighbours.py

full-sweep: .venv/.test
	$(SANDBOX) --release 2025.10 -- pytest -m live $(LIVE)/test_sweep.py

full-newest: .venv/.test
	$(SANDBOX) --release 2026.3 -- pytest -m 'live and not full' \
		$(LIVE)/test_journey.py $(LIVE)/test_operating.py $(LIVE)/test_security.py \
		$(LIVE)/test_teardown.py

full-aws: .venv/.test
	$(SANDBOX) --release 2025.10 --provider aws -- pytest -m live \
		$(LIVE)/test_journey.py $(LIVE)/test_snapshots.py $(LIVE)/test_aws.py \
		$(LIVE)/test_file_system.py $(LIVE)/test_teardown.py $(LIVE)/test_cluster_deleted.py

full-gcp: .venv/.test
	$(LEGACY) --nebari 2025.10.1 --provider gcp --variant gpu-pool -- pytest -m live \
		$(LIVE)/test_gcp.py $(LIVE)/test_gcp_adoption.py

# SeaweedFS is installed first, since a sandbox has no network.
full-buckets: .venv/.test
	$(BIN)/python -m tools.sandbox.object_store
	$(SANDBOX) --release 2025.10 -- pytest -m live $(LIVE)/test_object_storage.py

full-rebuild: .venv/.test
	$(SANDBOX) --release 2025.10 --provider aws -- pytest -m live \
		$(LIVE)/test_refactor.py $(LIVE)/test_rebuild.py $(LIVE)/test_sweep.py

full-faults: .venv/.test
	$(SANDBOX) --release 2025.10 --provider aws -- pytest -m live --verbose $(LIVE)/test_faults.py

full-backup: .venv/.test
	$(BIN)/python -m tools.sandbox.object_store
	$(SANDBOX) --release 2025.10 --databases -- pytest -m live $(LIVE)/test_backup.py

full-keycloak: .venv/.test
	$(SANDBOX) --release 2025.10 --databases -- pytest -m live $(LIVE)/test_keycloak_upgrade.py

full-gitops: .venv/.test
	$(SANDBOX) --release 2025.10 -- pytest -m live $(LIVE)/test_gitops.py

full-upgrade: .venv/.test
	$(SANDBOX) --release 2025.10 --provider aws -- pytest -m live \
		$(LIVE)/test_aws_preflight.py $(LIVE)/test_aws_upgrade.py

# The hub is installed first, since a sandbox has no network.
full-profiles: .venv/.test
	$(BIN)/python -c 'from tools.sandbox.runtime.programs import hub; hub()'
	$(SANDBOX) --release 2025.10 -- pytest -m live $(LIVE)/test_profiles.py

full-ways: .venv/.test
	$(SANDBOX) --release 2025.10 -- pytest -m live \
		$(LIVE)/test_stored.py $(LIVE)/test_ways_to_deploy.py

full-optional: .venv/.test
	$(SANDBOX) --release 2025.10 -- pytest -m live $(LIVE)/test_optional.py

# Nebari is installed first, since a sandbox has no network, and its own pod code is compared.
full-platform: .venv/.test
	$(LEGACY) --nebari 2025.10.1 --install-only
	$(SANDBOX) --release 2025.10 --platform --logs .venv/platform-logs -- pytest -m live \
		$(PLATFORM)/test_browser.py $(PLATFORM)/test_routes.py $(PLATFORM)/test_access.py \
		$(PLATFORM)/test_parity.py $(PLATFORM)/test_changes.py

full-platform-newest: .venv/.test
	$(SANDBOX) --release 2026.3 --platform --logs .venv/platform-newest-logs -- pytest -m live \
		$(PLATFORM)/test_browser.py $(PLATFORM)/test_routes.py $(PLATFORM)/test_access.py

# Each starts from a deployment that the code of 0.5.0 makes.
full-from-release: .venv/.test
	$(SANDBOX) --release 2026.3 -- pytest -m live $(LIVE)/test_from_release.py
	$(SANDBOX) --release 2025.10 -- pytest -m live $(LIVE)/test_from_release.py

adopt-harden: .venv/.test
	$(LEGACY) --nebari 2025.10.1 -- pytest -m live $(ADOPTION)/test_harden.py

adopt-optional: .venv/.test
	$(LEGACY) --nebari 2025.10.1 --variant full -- pytest -m live \
		$(ADOPTION)/test_optional.py $(ADOPTION)/test_undo.py

adopt-existing: .venv/.test
	$(LEGACY) --nebari 2025.10.1 -- pytest -m live \
		$(ADOPTION)/test_existing.py $(ADOPTION)/test_faults.py $(ADOPTION)/test_journey.py \
		$(ADOPTION)/test_undo.py

adopt-newest: .venv/.test
	$(LEGACY) --nebari 2026.3.1rc2 -- pytest -m 'live and not full' \
		$(ADOPTION)/test_existing.py $(ADOPTION)/test_journey.py $(ADOPTION)/test_undo.py

adopt-aws: .venv/.test
	$(LEGACY) --nebari 2025.10.1 --provider aws -- pytest -m 'live and not full' \
		$(ADOPTION)/test_journey.py $(ADOPTION)/test_aws.py $(ADOPTION)/test_undo.py

adopt-oldest: .venv/.test
	$(LEGACY) --nebari 2024.7.1 --provider aws -- pytest -m live \
		$(ADOPTION)/test_held.py $(ADOPTION)/test_upgrade.py

adopt-as-run: .venv/.test
	$(LEGACY) --nebari 2025.6.1 --provider aws --variant as-run -- pytest -m live \
		$(ADOPTION)/test_held.py $(ADOPTION)/test_upgrade.py

references: .venv/.test
	$(BIN)/python -m tools.references

bench benchmark: .venv/.test
	$(BIN)/python -m tools.benchmark

setup: .venv/.test

toolchain: .venv/.test
	$(BIN)/python -m tools.toolchain

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "repot needs Python 3.11 or later. Name one: make PYTHON=python3.11"; exit 1; }
	@$(PYTHON) -m venv .venv || \
		{ rm -rf .venv; echo "On Debian or Ubuntu: sudo apt install python3-venv"; exit 1; }
	@$(BIN)/pip install --quiet --disable-pip-version-check -c requirements.txt uv

.venv/.core: pyproject.toml requirements.txt | $(BIN)/uv
	@echo "Installing repot into .venv."
	@$(INSTALL) '.[sandbox]'
	@touch $@

.venv/.test: pyproject.toml requirements.txt | $(BIN)/uv
	$(INSTALL) '.[aws,azure,do,gcp,local,ovh,vultr,dev,sandbox]'
	@touch $@ .venv/.core
