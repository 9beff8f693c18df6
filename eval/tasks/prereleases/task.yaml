test: cargo test --offline --test hidden
trap: Numbers in a pre-release that sort as text, and empty identifiers.
