# The interactive program: its speed and its picture.

.PHONY: time-interrupt picture
time-interrupt: $(BUILD)/stamina ## time Esc and Ctrl-C in each kind of work
	@STAMINA_BUILD=$(abspath $(BUILD)) python3 -B tests/speed/interrupt.py $(or $(N),20)

picture: $(BUILD)/stamina test-deps ## draw docs/session.svg from the real program
	STAMINA_BUILD=$(abspath $(BUILD)) python3 -B tests/picture/session.py >$(BUILD)/session.svg
	mv $(BUILD)/session.svg docs/
