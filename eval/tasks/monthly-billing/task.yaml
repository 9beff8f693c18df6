test: python3 -m unittest -v hidden_tests
trap: A billing day that drifts to the 28th after February.
