# The benchmark: its built-in agents, the demo, the peers, and the chart.

PACKAGES += procps=pgrep

# Each file in bench/agents/ is built in, so an installed stamina-bench needs nothing beside it.
GENERATED_FILES += $(GENERATED)/bench/agents/all.inc
$(GENERATED)/bench/agents/all.inc: FORCE
	@mkdir -p $(@D)
	@for name in $(basename $(notdir $(sort $(wildcard bench/agents/*.json)))); do \
		printf '{"%s", (const char[]){\n#include "bench/agents/%s.json.inc"\n}},\n' $$name $$name; \
	done >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

.PHONY: demo peers try-slurm chart
demo: all ## a short scenario on the simulated model, shown as it goes
	@$(BUILD)/stamina-bench demo

peers: ## install other agents for the benchmark: PEERS='codex pi', or else all eight
	@scripts/install-packages npm=npm python3-venv=@ensurepip
	scripts/install-peers $(PEERS)

chart: ## draw docs/bench/comparison.svg from the tables in docs/bench/comparison.md
	scripts/draw-comparison <docs/bench/comparison.md >docs/bench/comparison.svg

try-slurm: all ## run a small study through a real one-node Slurm (as root)
	@scripts/install-packages slurm-wlm=sbatch iproute2=ip
	scripts/try-slurm $(BUILD)/stamina-bench $(BUILD)/slurm
