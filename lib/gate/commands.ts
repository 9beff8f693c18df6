import { z } from 'zod';
import { UsageError } from '../../domain/errors';
import { GateCommands } from '../../domain/gate/gate';
import { layered, type Origin, type SourcedCommands } from '../../domain/gate/origins';
import { parseYaml } from '../../infra/yaml';
import { repoEntry } from '../workspace/repo-settings';
import type { WorkArea } from '../workspace/types';
import { detectCommands } from './detect';
import { recall } from './remembered';

const RepositoryFile = z.strictObject({ gate: GateCommands.default({}) });

type Layer = [Origin, GateCommands | undefined];

export async function gateCommands(area: WorkArea, commit: string): Promise<GateCommands> {
  return (await findCommands(area, commit)).commands;
}

/**
 * The operator's keys, over the commit's septet.yaml, over what its files show. Commands that a person approved take
 * the place of the last two, whole: they were proven together.
 */
export async function findCommands(area: WorkArea, commit: string): Promise<SourcedCommands> {
  return layered(...(await repositoryLayers(area, commit)), ...operatorLayers(area));
}

/** The commit under judgement does not choose how it is tested. Only what it installs follows its own manifests. */
export async function commandsAgainstBase(area: WorkArea, commit: string, base: string): Promise<SourcedCommands> {
  const [ofBase, operators] = [await repositoryLayers(area, base), operatorLayers(area)];
  const written = ofBase.filter(([origin]) => origin !== 'detected');
  if (!layered(...ofBase, ...operators).commands.test) {
    return layered(...(await repositoryLayers(area, commit)), ...written, ...operators);
  }
  const [[origin, ofDetection] = []] = ofBase;
  if (origin !== 'detected') return layered(...ofBase, ...operators);
  const { setup = ofDetection?.setup, build } = await detectCommands(area.repository, commit);
  return layered(['detected', { build, ...ofDetection, setup }], ...written, ...operators);
}

/** What the commit's own files say. Undefined if its septet.yaml is broken. */
export function declaredCommands(area: WorkArea, commit: string): Promise<GateCommands | undefined> {
  return declaredLayers(area, commit).then(
    (layers) => layered(...layers).commands,
    (error: unknown) => (error instanceof UsageError ? undefined : Promise.reject(error)),
  );
}

export async function changesSeptetYaml({ repository }: WorkArea, base: string, commit: string): Promise<boolean> {
  const [before, after] = await Promise.all([base, commit].map((each) => repository.readFile(each, 'septet.yaml')));
  return before?.toString() !== after?.toString();
}

async function repositoryLayers(area: WorkArea, commit: string): Promise<Layer[]> {
  const remembered = await recall(area, commit);
  return remembered ? [['remembered', remembered.commands]] : declaredLayers(area, commit);
}

async function declaredLayers(area: WorkArea, commit: string): Promise<Layer[]> {
  const [detected, file] = await Promise.all([
    detectCommands(area.repository, commit),
    area.repository.readFile(commit, 'septet.yaml'),
  ]);
  return [
    ['detected', detected],
    ['septet.yaml', file && parseYaml(file.toString(), RepositoryFile, 'septet.yaml').gate],
  ];
}

export function operatorLayers({ source, config, env }: WorkArea): Layer[] {
  return [
    ['configuration', config.gate],
    ['repos', repoEntry(source, config, env)?.gate],
  ];
}
