# The live platform's threads, under the thread sanitizer in a build of its own.
LIVE_OBJECTS := $(filter $(BUILD)/sim/live/% %/support/allocation.o,$(SIM_OBJECTS))

.PHONY: test-live
test: test-live
test-live:
	+@$(MAKE) -s --no-print-directory BUILD=$(BUILD)/live CFLAGS='-O1 -g -Werror -fsanitize=thread' \
	    $(BUILD)/live/tests/live/test_live
	@$$(setarch -R true 2>/dev/null && echo setarch -R) $(BUILD)/live/tests/live/test_live $(BUILD)/live

$(BUILD)/tests/live/test_live: tests/live/test_live.c $(LIVE_OBJECTS)
	@mkdir -p $(@D)
	@$(COMPILE) -Isim -Itests $< $(LIVE_OBJECTS) -lcmocka -lz -lm -pthread -o $@

.PHONY: live-study
live-study: build
	$(BIN)/python tests/bench/live_study.py
