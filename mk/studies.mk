# The studies of Stamina on the simulated model, one for each table of docs/bench/results.md.
# A study resumes where it stopped, so remove its folder to measure a new build.
# STUDY_FLAGS='--jobs 4 --seeds 1-50' adds to its flags or replaces some.

STUDIES ?= $(BUILD)/studies
BUGS := --sim slip_rate=0.1 --sim mend_rate=0.3
SUMMARY_FAULTS := empty reasoning call chat echo cut-off overflow output-cap error

study.clean := --context-window 1000000 --seeds 1-3
study.faults := --context-window 1000000 --seeds 1-10 --sim fault_rate=0.1
study.summariser := --context-window 32000 --seeds 1 --no-rules --arm sound \
	$(foreach name,$(SUMMARY_FAULTS),--arm '$(name) --sim summary_fault=$(name)')
study.small-window := --context-window 32000 --seeds 1-10
study.long := --context-window 32000 --seeds 1 --turns 1000
study.feedback := --context-window 128000 --seeds 1-5 --retries 10 $(BUGS) \
	$(foreach level,detailed names minimal,--arm '$(level) --feedback $(level)')
study.tests := --context-window 128000 --seeds 1-5 --turns 30 --visible-tests $(BUGS) --arm off \
	--arm 'test -- --test run-tests' \
	--arm 'test-rollback -- --test run-tests --set feedback.rollback=true' \
	--arm 'short -- --test run-tests --retries 1' \
	--arm 'short-rollback -- --test run-tests --retries 1 --set feedback.rollback=true'
study.dag := --context-window 128000 --task dag --seeds 1-10 $(BUGS) \
	--arm 'one-round --rounds 1' --arm three-rounds \
	--arm 'test-one-round --rounds 1 --visible-tests -- --test run-tests' \
	--arm 'test-three-rounds --visible-tests -- --test run-tests'

STUDY_TARGETS := $(addprefix study-,clean faults summariser small-window long feedback tests dag)

.PHONY: studies study-kinds $(STUDY_TARGETS)
studies: study-kinds $(STUDY_TARGETS) ## measure every table of docs/bench/results.md; study-NAME does one

# They share one record of the files that have passed, since testing is half the cost of a turn.
$(STUDY_TARGETS): study-%: all
	@mkdir -p $(STUDIES)/.passed $(STUDIES)/$* && ln -sfn ../.passed $(STUDIES)/$*/.passed
	$(BUILD)/stamina-bench run --model sim --level basic $(study.$*) $(STUDY_FLAGS) --out $(STUDIES)/$*
	@$(BUILD)/stamina-bench report $(STUDIES)/$*

study-kinds: all
	$(BUILD)/stamina-bench faults --agent stamina $(STUDY_FLAGS) --out $(STUDIES)/kinds
