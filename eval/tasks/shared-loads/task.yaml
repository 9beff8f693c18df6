test: node --test hidden.test.js
trap: A failed load that stays cached, and a load that finishes after its key was invalidated.
