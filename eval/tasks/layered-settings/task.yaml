test: python3 -m unittest -v hidden_tests
trap: Sections of a shared layer that one tenant changes for all the others.
