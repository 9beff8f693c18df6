test: node --test hidden.test.js
trap: Rounded shares of a discount that do not add up, a refusal that half happens, and a cancellation after a refund.
