test: python3 -m unittest -v hidden_tests
trap: Posts of the same second that straddle two pages, and a last page that is exactly full.
