test: go test -v ./hidden
trap: Sibling groups whose middleware shares one backing array.
