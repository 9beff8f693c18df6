# The operator's file for the workers in compose.yaml. Models follow from the keys in keys.env unless listed here.
fleet: compose
sandbox: { mode: required }
