.PHONY: time-search
time-search: $(BUILD)/stamina ## time grep, glob and outline on 20,000 files against git
	@STAMINA_BUILD=$(abspath $(BUILD)) python3 -B tests/speed/search.py
