import fc from 'fast-check';
import { configText } from '../../../client/cli/setup/config-text';
import { Config } from '../../../domain/config';
import { keyVariables } from '../../../domain/models/providers';
import { possibleLevels, startingConfig } from '../../../domain/models/starting-config';
import { formTeam } from '../../../domain/models/team';
import { parseYaml } from '../../../infra/yaml';

test('for any keys and any level that they allow, the written file gives the proposed team and wastes no standby', () => {
  fc.assert(
    fc.property(fc.subarray(keyVariables({ providers: {} }), { minLength: 1 }), (variables) => {
      const env = Object.fromEntries(variables.map((variable) => [variable, 'k']));
      expect(possibleLevels(env)).toContain('seat');
      for (const level of possibleLevels(env)) {
        const config = startingConfig(level, env);
        const team = formTeam(parseYaml(configText(config), Config, 'config.yaml'), env);
        expect(team).toEqual(formTeam(config, env));
        expect(team.warnings).toHaveLength(level === 'lab' ? 0 : 1);
      }
    }),
    { seed: 1, numRuns: 150 },
  );
});

test.each([
  [{}, []],
  [{ XAI_API_KEY: 'k' }, ['seat']],
  [{ OPENAI_API_KEY: 'k' }, ['model', 'seat']],
  [{ XAI_API_KEY: 'k', DEEPSEEK_API_KEY: 'k' }, ['model', 'seat']],
  [{ OPENROUTER_API_KEY: 'k' }, ['lab', 'model', 'seat']],
])('%j allows %j', (env, levels) => expect(possibleLevels(env)).toEqual(levels));
