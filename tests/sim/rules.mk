SIM_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/sim/test_*.c))

.PHONY: test-sim
test-sim: $(SIM_TESTS)
	@set -e; for test in $^; do $$test; done

$(BUILD)/tests/sim/%: tests/sim/%.c $(SIM_OBJECTS) $(LIB_OBJECTS)
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(COMPILE) -Isim -Itests $(HDF5_CFLAGS) $< $(SIM_OBJECTS) $(LIB_OBJECTS) $(HDF5_LIBS) -lcmocka -lm -pthread -o $@
