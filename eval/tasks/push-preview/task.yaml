test: cargo test --offline --test hidden
trap: A cut inside a character, and an ellipsis that takes three bytes.
