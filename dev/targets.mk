# The goals that set up what they need.  They stand in for PGXS, which may not be installed yet.
# T narrows a goal to the topics, targets, workloads or checks that it names.

.PHONY: demo test test-versions faults soak fuzz sanitize bench lint stop
.NOTPARALLEL:

# The build goes first, as it fails soonest.
define start-servers
@dev/postgres install
@dev/postgres start
@dev/hbase start
endef

demo:
	@dev/packages
	$(start-servers)
	@dev/demo/run

test:
	@dev/packages test
	$(start-servers)
	@test/run $(T)

test-versions:
	@dev/packages test
	@dev/versions $(T)

fuzz sanitize: export PHX_SANITIZE = 1
fuzz sanitize:
	@dev/packages test fuzz
	$(start-servers)
	@test/fuzz/run $@ $(T)

bench:
	@dev/packages bench
	$(start-servers)
	@bench/run $(T)

faults soak:
	@dev/packages test
	@dev/postgres install
	@test/faults/run $(if $(filter soak,$@),--soak,$(T))

lint:
	@dev/packages lint
	@dev/lint $(T)

stop:
	@dev/stop

.PHONY: deb dist test-packages
deb dist:
	@dev/release $@

test-packages:
	@dev/packages test release
	@test/packages/run $(T)
