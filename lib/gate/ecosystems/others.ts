// Ecosystems of which detection knows only the usual command. Passing them over would leave their tests out of a green gate.
import type { Detected, Ecosystem } from './ecosystem';

function usually(manifest: RegExp, tests: RegExp, runner: RegExp, commands: Detected): Ecosystem {
  return { manifest, tests, runner, detect: async (project) => (project.has(tests) ? commands : {}) };
}

export const OTHERS = [
  usually(/^Gemfile$/, /^spec\/.*_spec\.rb$/, /\brspec\b/, { setup: 'bundle install', test: 'bundle exec rspec' }),
  usually(/^Gemfile$/, /^test\/.*(_test|\btest_\w+)\.rb$/, /\b(rake|rails) test\b/, {
    setup: 'bundle install',
    test: 'bundle exec rake test',
  }),
  usually(/^composer\.json$/, /^phpunit\..*xml/, /\bphpunit\b/, {
    setup: 'composer install',
    test: 'vendor/bin/phpunit',
  }),
  usually(/\.slnx?$/, /test.*\.[cf]sproj$/i, /\bdotnet test\b/, {
    setup: 'dotnet restore',
    test: 'dotnet test --no-restore',
  }),
  usually(/^mix\.exs$/, /_test\.exs$/, /\bmix test\b/, {
    setup: 'mix local.hex --force && mix deps.get',
    test: 'mix test',
  }),
];
