twind_tests(payload_tests SOURCES decoder_test.cpp many_signals_test.cpp stamp_test.cpp LIBRARIES twind_ingest)
