test: node --test hidden.test.js
trap: Fields that hold quotes or line breaks, and values such as 0 and false.
