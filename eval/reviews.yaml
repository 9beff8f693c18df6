# Commits of public repositories, for `septet eval`. The list and its descriptions are model-labelled: see README.md.

# JavaScript
qs-empty-arrays:
  repo: https://github.com/ljharb/qs
  commit: f22b2bc0fa02eddc64779a328c4eaa73ede6fcf6
  gate: &qs
    setup: npm install --ignore-scripts --prefix .deps tape@5 side-channel@1 for-each has-symbols has-bigints has-proto has-property-descriptors has-override-mistake iconv-lite@0.5 mock-property object-inspect safer-buffer && mv .deps/node_modules . && rm -r .deps
    test: npx tape 'test/*.js'
  bug:
    fix: 1bf9f7a7f5efb3888f3653137f90a96f32fe95ff
    text: 'With `strictNullHandling`, the new `allowEmptyArrays` parses `a[]` as `[null]`, and not as the empty array that was written.'
qs-cycles:
  repo: https://github.com/ljharb/qs
  commit: 63766c2c22282b50e701e75f961071380ecd6f8c
  gate: *qs
  bug:
    fix: e77ca2c471f3d581e2e029d22343fc67ccce7a14
    text: 'The check for cycles also throws for an object that only occurs twice.'
qs-comma:
  repo: https://github.com/ljharb/qs
  commit: 4e440195c7647f21c20bb76340774cb3a0cb6eac
  gate: *qs
  bug:
    fix: 0e903c0a9092618756b0962f1b80655ac0da436a
    text: 'In the comma format with `encodeValuesOnly`, a plain string gets the `[]` that is meant for an array of one.'
fast-uri-dots:
  repo: https://github.com/fastify/fast-uri
  commit: f0160b0e5c9936541ed9587b80fbb13f6552f5c4
  gate: &fast-uri
    setup: npm install --ignore-scripts --prefix .deps tape@5 ajv@8 uri-js@4 && mv .deps/node_modules . && rm -r .deps
    test: npx tape 'test/*.js'
  bug:
    fix: 90f16537d4752b17f4676a30f508644fb25d5491
    text: 'The rewritten `removeDotSegments` shortens a path that ends in two slashes by one.'
find-my-way-off:
  repo: https://github.com/delvedor/find-my-way
  commit: 335d90c4d7dfc25d80dfe41054d5b838ac477d30
  gate: &find-my-way
    setup: npm install --ignore-scripts --prefix .deps tap@12 request@2 fast-decode-uri-component@1 fast-deep-equal@3 safe-regex2@2 semver-store@0.3 && mv .deps/node_modules . && rm -r .deps
    test: npx tap -R tap -J test/*.test.js
  bug:
    fix: f96bc9929652a19e0c90bd4a599a285f0a84c515
    text: '`off` with a constraint also removes the route of that path which has none.'
find-my-way-slash:
  repo: https://github.com/delvedor/find-my-way
  commit: 275f03f109236ecce40736dc6f2478e0d7fe0aa8
  gate: *find-my-way
  bug:
    fix: c82e801dfe410c8dfdb7f4f1a6cb9ef77cca458c
    text: 'With `ignoreTrailingSlash`, a parameter loses its first characters when they also begin static routes.'
qs-options:
  repo: https://github.com/ljharb/qs
  commit: fa1ba307e3491fdf9ab0c40d6cf7338c2d99a7db
  gate: *qs
fast-uri-hex:
  repo: https://github.com/fastify/fast-uri
  commit: 77165fb1c202ad74511a9aec632c5c239348cc7f
  gate: *fast-uri

# Python
humanize-metric:
  repo: https://github.com/python-humanize/humanize
  commit: 19726a0fefa5beb3c4024cc6ce64d6df7b93dfc2
  bug:
    fix: b1ee6875820839a59f1b6f4a5fedc7cad8883834
    text: '`metric(0)` takes the logarithm of zero, and raises.'
humanize-f-strings:
  repo: https://github.com/python-humanize/humanize
  commit: fb61d5aae902e4526cd733a90d7a96ecded11b0e
  bug:
    fix: 11e62eeedb8990298c3612af82376dc2344d24f8
    text: 'An f-string in the place of `%d` makes `naturalsize` print all the decimals of a small float.'
xmltodict-comments:
  repo: https://github.com/martinblech/xmltodict
  commit: e43537eee61c20ef50f0e4242eb9223de7a6aefd
  bug:
    fix: 3d4d2d3a4cd0f68d1211dba549010261fa87b969
    text: '`unparse` writes a comment that holds `--` or ends in `-`, which is not well-formed XML.'
dotenv-bare-keys:
  repo: https://github.com/theskumar/python-dotenv
  commit: 23509f2f8856305f18c3e6dd28c42623ba320ae1
  bug:
    fix: c68e78fe8dddbe7453f5e14251097f7d0be3beee
    text: 'A malformed line such as `a: b` is read as keys without values, and no longer as an error.'
more-itertools-index:
  repo: https://github.com/more-itertools/more-itertools
  commit: 4332c7e59aa68a10bbf4aac278d336fe29e67013
  bug:
    fix: cf186b5de4797602fef76c3391da2d110b88a954
    text: '`product_index` takes the length of its argument and not of the copy, so an iterator raises.'
more-itertools-random:
  repo: https://github.com/more-itertools/more-itertools
  commit: baa6fc149cf9bb22d99a34dac73a479c953f6a35
  bug:
    fix: b0aa91efbb452eeb8ffa0447047519c6e84d5292
    text: '`random_product` repeats its iterators before it copies them, so each repeat is empty.'
more-itertools-nth:
  repo: https://github.com/more-itertools/more-itertools
  commit: bf786892028efc2605089f839b69e4dd2b4dff6e
  bug:
    fix: 073d23421b60e05a99872e7b174902f4aa151f31
    text: '`nth_product` with `repeat` finds its iterators used up after the first copy.'
xmltodict-cdata:
  repo: https://github.com/martinblech/xmltodict
  commit: a497fedb7d6103d68af155543ac3337a73778b19
more-itertools-unique:
  repo: https://github.com/more-itertools/more-itertools
  commit: 9e10fa4ff40ef807aaffcdab3c7d6fb1c2e43678
cachetools-key:
  repo: https://github.com/tkem/cachetools
  commit: 1a015dc6b5fd9300c1176980d03603c8888e8303

# Go
decimal-mod:
  repo: https://github.com/shopspring/decimal
  commit: fa3b22f4d484d626ee81919285cf3d22ad3a4000
  bug:
    fix: 7b4ffbcd3c86a54ce53fa3324e71487c95e4cafe
    text: '`Mod` rounds a quotient just under a whole number upwards, and gives a negative remainder.'
decimal-binary:
  repo: https://github.com/shopspring/decimal
  commit: cc4584f0a5ded403bad41e0a4f58e0748aa38fdd
  bug:
    fix: cd57bf11a46b966f33f140a3a194bf09c234c47a
    text: 'The new check of length refuses the four bytes that the zero value is marshalled to.'
decimal-round-up:
  repo: https://github.com/shopspring/decimal
  commit: 8bd41ac55db38647a900721e3ff8dcbc0084e5a0
  bug:
    fix: 99f4d74cf297bf5ecf97825af32c02ad6ee51483
    text: '`RoundUp` and `RoundDown` move a value that is already round, as 500 to 600.'
env-field-names:
  repo: https://github.com/caarlos0/env
  commit: c08b0f906b39a1fbc978eeeb262840f9acd735ff
  bug:
    fix: c0ca5e04f52db40ec5a731ee3df93feba9046c31
    text: "A field's default name splits an initialism, so `HTTPPort` is looked up as `H_T_T_P_PORT`."
chi-find:
  repo: https://github.com/go-chi/chi
  commit: 1089a7c69556f7dae6b0219dfea02662c92334a4
  bug:
    fix: 6ceb498b221efa11f559602beb2463b8b52c2161
    text: "`Find` gives only the innermost part of a nested route's pattern."
decimal-uint64:
  repo: https://github.com/shopspring/decimal
  commit: 80ec940054103d79e4d5b1be4b35bcbc7cd9af3c
env-prefix-tag:
  repo: https://github.com/caarlos0/env
  commit: 1cb1967ed1990150385c0450f5fda35128b8ff68

# Rust
slab-disjoint:
  repo: https://github.com/tokio-rs/slab
  commit: f801afe5cb2379b0178173758273a95f64510527
  bug:
    fix: 2d65c514bc964b192bab212ddf3c1fcea4ae96b8
    text: '`get_disjoint_mut` checks a key against the capacity and not the length, and reads uninitialised memory.'
lru-clone:
  repo: https://github.com/jeromefroe/lru-rs
  commit: 9eba7b90fc21d09ca44762eea557bc30de62b945
  bug:
    fix: 3ec42b6369082c00da2836fe033db20cb52a36fc
    text: 'Cloning an unbounded cache allocates for its capacity, and panics.'
strsim-generic:
  repo: https://github.com/rapidfuzz/strsim-rs
  commit: 31cb4cb82da14cb5ae2dd64e0aab2369fabe1a11
  bug:
    fix: 605c81c9b9dfaeb8c26c92129fbd5d0f567e0fb8
    text: 'The generic Jaro lost the check for equal strings, so two equal single characters score 0.'
arrayvec-extend:
  repo: https://github.com/bluss/arrayvec
  commit: 27401fbc229f1ef9f19e9d598c0e718c675e7569
  bug:
    fix: 29daea95b91046c1d18cdc738cec4f639ec2661e
    text: '`extend` drops an element of size zero at once, and again with the vector.'
slab-try-remove:
  repo: https://github.com/tokio-rs/slab
  commit: eb0ad4e26d1927cb88d97e3f00e18d7e0d79d30b
lru-key-value:
  repo: https://github.com/jeromefroe/lru-rs
  commit: be08e7766a9253e0fcacb72bb30b94e3f83901f6
lru-try-insert:
  repo: https://github.com/jeromefroe/lru-rs
  commit: bb44cf9df18f6be3059618b885545346ae2f025a
