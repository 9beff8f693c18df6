test: go test -v ./hidden
trap: Time that is lost when calls come faster than tokens, and time that is saved up while the bucket is full.
